cmake_minimum_required(VERSION 3.22)
project(git-sandbox VERSION 0.1.0 LANGUAGES CXX
    DESCRIPTION "Run a coding agent in a hardened container, review what it did, and undo it")

include(CTest)
include(GNUInstallDirs)

option(GIT_SANDBOX_WERROR "Treat compiler warnings as errors" OFF)
set(GIT_SANDBOX_SANITIZE "" CACHE STRING "Sanitizers to build with, as for -fsanitize=")

if(NOT CMAKE_BUILD_TYPE)
    set(CMAKE_BUILD_TYPE Release)
endif()
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_CXX_FLAGS_RELEASE "-O2")

# Designated initialisers leave the other members at their defaults on purpose.
add_compile_options(-Wall -Wextra -Wshadow -Wno-missing-field-initializers -fstack-protector-strong)
if(GIT_SANDBOX_WERROR)
    add_compile_options(-Werror)
endif()
if(GIT_SANDBOX_SANITIZE)
    add_compile_options(-fsanitize=${GIT_SANDBOX_SANITIZE} -fno-sanitize-recover=all -g1)
    add_link_options(-fsanitize=${GIT_SANDBOX_SANITIZE})
    # As two shared libraries, only one of them would write its reports where the tests look.
    add_link_options("$<$<CXX_COMPILER_ID:GNU>:-static-libasan;-static-libubsan>")
endif()

find_package(PkgConfig REQUIRED)
find_package(Threads REQUIRED)
find_package(CLI11 REQUIRED)
find_package(CURL REQUIRED)
find_package(fmt REQUIRED)
find_package(Iconv REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(OpenSSL REQUIRED COMPONENTS Crypto)
find_package(pugixml REQUIRED)
find_package(spdlog REQUIRED)
find_package(tomlplusplus REQUIRED)
find_package(ZLIB REQUIRED)
pkg_check_modules(git2 REQUIRED IMPORTED_TARGET libgit2>=1.5)
pkg_check_modules(re2 REQUIRED IMPORTED_TARGET re2)
pkg_check_modules(vectorscan REQUIRED IMPORTED_TARGET libhs)
pkg_check_modules(yaml REQUIRED IMPORTED_TARGET yaml-cpp)
find_library(HTTP_PARSER http_parser REQUIRED)

# One library for each folder of src/, linked only to the layers below it.
function(add_module name)
    file(GLOB_RECURSE sources CONFIGURE_DEPENDS src/${name}/*.cpp)
    list(FILTER sources EXCLUDE REGEX "/(guest/[^/]*|main\\.cpp)$")
    add_library(${name} STATIC ${sources})
    target_include_directories(${name} PUBLIC include)
    target_link_libraries(${name} PUBLIC ${ARGN})
    target_precompile_headers(${name} PRIVATE <filesystem> <functional> <map> <set> <fmt/format.h> <nlohmann/json.hpp>)
endfunction()

add_module(base fmt::fmt nlohmann_json::nlohmann_json OpenSSL::Crypto Iconv::Iconv Threads::Threads
    tomlplusplus::tomlplusplus PkgConfig::re2 ${CMAKE_DL_LIBS})
# libcurl is loaded on first use, so only its headers are needed here.
target_include_directories(base SYSTEM PUBLIC $<TARGET_PROPERTY:CURL::libcurl,INTERFACE_INCLUDE_DIRECTORIES>)
add_module(config base)
add_module(repo config PkgConfig::git2)
add_module(secrets config PkgConfig::vectorscan ZLIB::ZLIB)
add_module(audit config PkgConfig::yaml pugixml::pugixml)
add_module(container config)
add_module(network config ${HTTP_PARSER})
add_module(workflow repo secrets audit container network spdlog::spdlog)
add_module(cli workflow CLI11::CLI11)
target_compile_definitions(cli PRIVATE GIT_SANDBOX_VERSION="${PROJECT_VERSION}")

file(GLOB_RECURSE embedded CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR} config/* hooks/* src/network/guest/*)
list(APPEND embedded src/network/multiplexer.cpp include/git_sandbox/network/multiplexer.hpp include/git_sandbox/base/fd.hpp)
list(JOIN embedded "|" embedded_names)
add_custom_command(OUTPUT embedded_files.cpp VERBATIM DEPENDS ${embedded} cmake/embed.cmake
    COMMAND ${CMAKE_COMMAND} -DROOT=${PROJECT_SOURCE_DIR} -DFILES=${embedded_names} -DOUTPUT=embedded_files.cpp
        -P ${PROJECT_SOURCE_DIR}/cmake/embed.cmake)
target_sources(config PRIVATE embedded_files.cpp)

add_executable(git-sandbox src/cli/main.cpp)
target_link_libraries(git-sandbox PRIVATE cli)

if(CMAKE_SYSTEM_NAME STREQUAL Linux)
    # The image compiles its own copy. This one is here to be checked.
    file(GLOB guest_sources CONFIGURE_DEPENDS src/network/guest/*.cpp)
    add_library(guest OBJECT ${guest_sources})
    target_include_directories(guest PRIVATE include)
endif()

install(TARGETS git-sandbox)
install(FILES docs/git-sandbox.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
install(FILES config/completions/git-sandbox.bash DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions RENAME git-sandbox)
install(FILES config/completions/git-sandbox.zsh DESTINATION ${CMAKE_INSTALL_DATADIR}/zsh/vendor-completions RENAME _git-sandbox)
install(FILES config/completions/git-sandbox.fish DESTINATION ${CMAKE_INSTALL_DATADIR}/fish/vendor_completions.d)
install(FILES LICENSE DESTINATION ${CMAKE_INSTALL_DOCDIR} RENAME copyright)

set(CPACK_GENERATOR DEB)
set(CPACK_STRIP_FILES ON)
set(CPACK_PACKAGE_CONTACT "The git-sandbox authors")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION vcs)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_DEPENDS "git (>= 1:2.36), ca-certificates, libcurl4")
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "podman | docker.io | docker-ce, mmdebstrap, uidmap, debian-archive-keyring")
include(CPack)

if(BUILD_TESTING)
    add_subdirectory(tests)
endif()
