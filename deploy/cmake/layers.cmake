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
