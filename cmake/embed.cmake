# Writes OUTPUT, a C++ table of the FILES under ROOT, so that the installed program needs no data file.
string(REPLACE "|" ";" files "${FILES}")
set(text "#include \"git_sandbox/config/embedded.hpp\"\n\nusing namespace std::string_view_literals;\n\n")
string(APPEND text "const git_sandbox::EmbeddedFiles& git_sandbox::embedded_files()\n{\n    static const EmbeddedFiles files{\n")
foreach(name IN LISTS files)
    file(READ "${ROOT}/${name}" content)
    string(APPEND text "{\"${name}\", R\"embedded_file(${content})embedded_file\"sv},\n")
endforeach()
file(WRITE "${OUTPUT}" "${text}    };\n    return files;\n}\n")
