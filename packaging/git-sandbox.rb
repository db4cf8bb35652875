# typed: strict
# frozen_string_literal: true

# The release workflow fills in the words between at signs.
class GitSandbox < Formula
  desc "Run a coding agent in a hardened container, review what it did, and undo it"
  homepage "@HOMEPAGE@"
  url "@URL@"
  sha256 "@SHA256@"
  license "MIT"

  depends_on "boost" => :build
  depends_on "cli11" => :build
  depends_on "cmake" => :build
  depends_on "nlohmann-json" => :build
  depends_on "pkgconf" => :build
  depends_on "brotli"
  depends_on "fmt"
  depends_on "libarchive"
  depends_on "libgit2"
  depends_on "openssl@3"
  depends_on "pugixml"
  depends_on "re2"
  depends_on "spdlog"
  depends_on "tomlplusplus"
  depends_on "utf8proc"
  depends_on "vectorscan"
  depends_on "yaml-cpp"

  uses_from_macos "curl"
  uses_from_macos "zlib"

  def install
    system "cmake", "-S", ".", "-B", "build", "-DBUILD_TESTING=OFF", *std_cmake_args
    system "cmake", "--build", "build"
    system "cmake", "--install", "build"
    zsh_completion.install share/"zsh/vendor-completions/_git-sandbox"
  end

  def caveats
    "git-sandbox needs Docker Desktop, Colima or Podman. #{opt_pkgshare}/demo.sh does a first run."
  end

  test do
    system "git", "init"
    system bin/"git-sandbox", "snapshot"
    touch "made"
    system bin/"git-sandbox", "revert", "--yes"
    refute_path_exists "made"
  end
end
