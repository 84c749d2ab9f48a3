# add_layer(NAME FOLDER dir [EXCEPT dir] [USES layer...] [LIBRARIES library...])
#
# Compiles a top-level folder and holds it to what it may use. Its include path shows only itself and
# the layers in USES, and a trial link with only its own LIBRARIES and theirs must resolve every symbol.
function(add_layer name)
    cmake_parse_arguments(LAYER "" "FOLDER;EXCEPT" "USES;LIBRARIES" ${ARGN})
    file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${LAYER_FOLDER}/*.c)
    if(LAYER_EXCEPT)
        list(FILTER sources EXCLUDE REGEX "/${LAYER_EXCEPT}/")
    endif()

    set(view ${CMAKE_BINARY_DIR}/layers/${name})
    file(MAKE_DIRECTORY ${view})
    file(CREATE_LINK ${CMAKE_SOURCE_DIR}/${LAYER_FOLDER} ${view}/${LAYER_FOLDER} SYMBOLIC)

    add_library(${name} STATIC ${sources})
    target_include_directories(${name} PUBLIC ${view})
    target_link_libraries(${name} PUBLIC ${LAYER_USES} PRIVATE ${LAYER_LIBRARIES})
    if(name STREQUAL "proto")
        # Everything above proto shares its small libraries.
        target_link_libraries(${name} PUBLIC ${LAYER_LIBRARIES})
    endif()

    if(SHORTWIRE_TESTS AND NOT SHORTWIRE_SANITIZE)
        add_library(${name}_alone MODULE $<TARGET_OBJECTS:${name}>)
        target_link_libraries(${name}_alone PRIVATE ${LAYER_USES} ${LAYER_LIBRARIES})
        target_link_options(${name}_alone PRIVATE -Wl,--no-undefined)
        set_target_properties(${name}_alone PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${view})
        add_dependencies(${name}_alone ${name})
    endif()
endfunction()

# order_layers(TARGET FOLDER dir ORDER part...)
#
# Makes each part of a folder a layer that may include only itself and the parts before it. A part is
# a subfolder or a file, named relative to FOLDER; a file belongs to the longest part that matches it.
# TARGET does not build while a file includes a later part or belongs to none.
#
# The check reads the #include lines instead of narrowing the include path. That way it also covers
# a header that only later layers compile, and the folder stays one archive.
function(order_layers target)
    cmake_parse_arguments(LAYER "" "FOLDER" "ORDER" ${ARGN})
    file(GLOB_RECURSE files CONFIGURE_DEPENDS ${LAYER_FOLDER}/*.c ${LAYER_FOLDER}/*.h)
    string(MAKE_C_IDENTIFIER ${LAYER_FOLDER}_order name)
    set(stamp ${CMAKE_BINARY_DIR}/layers/${name}.checked)
    set(script ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/check_layer_order.cmake)
    add_custom_command(
        OUTPUT ${stamp}
        COMMAND ${CMAKE_COMMAND} -DROOT=${CMAKE_SOURCE_DIR} -DFOLDER=${LAYER_FOLDER} "-DORDER=${LAYER_ORDER}"
                -P ${script}
        COMMAND ${CMAKE_COMMAND} -E touch ${stamp}
        DEPENDS ${files} ${script}
        COMMENT "Checking the order of layers in ${LAYER_FOLDER}/"
        VERBATIM)
    target_sources(${target} PRIVATE ${stamp})
endfunction()
