# What makes a memory error harder to exploit. Sanitizers replace these checks with their own.
include(CheckCCompilerFlag)
include(CheckPIESupported)
check_pie_supported(LANGUAGES C)
add_link_options(LINKER:-z,relro LINKER:-z,now LINKER:-z,noexecstack)
if(NOT SHORTWIRE_SANITIZE)
    add_compile_options(-fstack-protector-strong -fstack-clash-protection
                        "$<$<NOT:$<CONFIG:Debug>>:-U_FORTIFY_SOURCE;-D_FORTIFY_SOURCE=2>")
    check_c_compiler_flag(-fcf-protection HAS_CF_PROTECTION)
    if(HAS_CF_PROTECTION)
        add_compile_options(-fcf-protection)
    endif()
endif()
