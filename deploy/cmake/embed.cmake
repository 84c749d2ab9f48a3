# embed_files(TARGET NAME symbol FOLDER dir FILES path...)
#
# Compiles files, named relative to FOLDER, into the target as `const embedded_files_t symbol`; see
# proto/base/embedded.h. The build runs this same file as a script whenever one of them changes.
if(NOT CMAKE_SCRIPT_MODE_FILE)
    function(embed_files target)
        cmake_parse_arguments(EMBED "" "NAME;FOLDER" "FILES" ${ARGN})
        get_filename_component(folder ${EMBED_FOLDER} ABSOLUTE)
        set(output ${CMAKE_BINARY_DIR}/embedded/${EMBED_NAME}.c)
        list(TRANSFORM EMBED_FILES PREPEND ${folder}/ OUTPUT_VARIABLE inputs)
        add_custom_command(
            OUTPUT ${output}
            COMMAND ${CMAKE_COMMAND} -DNAME=${EMBED_NAME} -DFOLDER=${folder} "-DFILES=${EMBED_FILES}"
                    -DOUTPUT=${output} -P ${CMAKE_CURRENT_FUNCTION_LIST_FILE}
            DEPENDS ${inputs} ${CMAKE_CURRENT_FUNCTION_LIST_FILE}
            VERBATIM)
        target_sources(${target} PRIVATE ${output})
    endfunction()
    return()
endif()

set(rows "")
foreach(path IN LISTS FILES)
    file(SIZE ${FOLDER}/${path} size)
    file(READ ${FOLDER}/${path} hex HEX)
    string(REGEX REPLACE "(..)" "\\\\x\\1" escaped "${hex}")
    string(APPEND rows "    {\"${path}\", {\"${escaped}\", ${size}}},\n")
endforeach()
file(WRITE ${OUTPUT}
     "#include \"proto/base/embedded.h\"\n\n"
     "static const embedded_file_t files[] = {\n${rows}    {0}};\n"
     "const embedded_files_t ${NAME} = {files, sizeof files / sizeof *files - 1};\n")
