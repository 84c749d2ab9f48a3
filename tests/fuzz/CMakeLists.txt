# One libFuzzer program; $FUZZ_TARGET chooses what it does.
file(GLOB FUZZ_SOURCES CONFIGURE_DEPENDS *.c)
add_executable(fuzz ${FUZZ_SOURCES})
target_include_directories(fuzz PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(fuzz PRIVATE gateway actors storage proto)
target_compile_options(fuzz PRIVATE -Werror=implicit-function-declaration)
if(SHORTWIRE_FUZZ)
    target_link_options(fuzz PRIVATE -fsanitize=fuzzer)
else()
    # Only for the linter, which needs to know how the files are compiled.
    set_target_properties(fuzz PROPERTIES EXCLUDE_FROM_ALL ON)
endif()
