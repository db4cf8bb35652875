find_package(Catch2 REQUIRED)
find_program(PYTEST NAMES pytest-3 pytest PATHS /usr/bin NO_DEFAULT_PATH)
find_program(PYTEST NAMES pytest)

file(GLOB unit_sources CONFIGURE_DEPENDS unit/*.cpp support/*.cpp)
add_executable(unit-tests ${unit_sources})
target_include_directories(unit-tests PRIVATE support)
target_link_libraries(unit-tests PRIVATE run decide guest Catch2::Catch2)
target_compile_options(unit-tests PRIVATE -O0)
target_precompile_headers(unit-tests PRIVATE support/test.hpp <nlohmann/json.hpp> <fmt/format.h>)
set_source_files_properties(unit/main.cpp PROPERTIES SKIP_PRECOMPILE_HEADERS ON)
target_link_options(unit-tests PRIVATE LINKER:--wrap=renameat,--wrap=renameat2,--wrap=posix_spawnp,--wrap=syncfs)

# fuzz/run.sh builds these, with clang.
foreach(target IN ITEMS link exchange git_dir requests hello archives)
    add_executable(fuzz-${target} EXCLUDE_FROM_ALL fuzz/${target}.cpp fuzz/entry.cpp)
    target_include_directories(fuzz-${target} PRIVATE ../src)
    target_link_libraries(fuzz-${target} PRIVATE agent -fsanitize=fuzzer)
endforeach()

# That model kills a run in a child of fork, where TSan can start no thread.
if(GIT_SANDBOX_SANITIZE STREQUAL thread)
    set(left_out "~[exchange-model]")
endif()
add_test(NAME unit COMMAND unit-tests ${left_out})
add_test(NAME end-to-end COMMAND ${PYTEST} -p no:cacheprovider -q --durations=5 ${CMAKE_CURRENT_SOURCE_DIR}/e2e)
set_tests_properties(end-to-end PROPERTIES TIMEOUT 4200
    ENVIRONMENT "GIT_SANDBOX_PROGRAM=$<TARGET_FILE:git-sandbox>;PYTHONDONTWRITEBYTECODE=1")
