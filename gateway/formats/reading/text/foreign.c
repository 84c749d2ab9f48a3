#include "gateway/formats/reading/text/foreign.h"

#include "proto/base/memory.h"

#define SAVE_AS_CSV "open it, save the sheet of links as CSV UTF-8, and import that"
#define UNPACK "unpack it, and import the CSV or JSON file inside"
#define DUMP_AS_CSV "export its table of links as CSV with column names, and import that"
#define EXPORT_AS_CSV "export the links as CSV or JSON, and import that"

typedef struct {
    const char *start, *what, *advice;
} signature_t;

static const signature_t binary_signatures[] = {
    {"PK\x03\x04", "a workbook (.xlsx, .ods, .numbers) or a ZIP archive",
     SAVE_AS_CSV "; if it is an archive, unpack it first"},
    {"\xD0\xCF\x11\xE0", "an Excel workbook", SAVE_AS_CSV},
    {"\x1F\x8B", "compressed with gzip", UNPACK},
    {"\x28\xB5\x2F\xFD", "compressed with zstd", UNPACK},
    {"\xFD\x37zXZ", "compressed with xz", UNPACK},
    {"BZh9", "compressed with bzip2", UNPACK},
    {"7z\xBC\xAF", "a 7-Zip archive", UNPACK},
    {"%PDF-", "a PDF", EXPORT_AS_CSV},
    {"SQLite format 3", "an SQLite database", DUMP_AS_CSV},
    {"PGDMP", "a PostgreSQL dump", DUMP_AS_CSV},
};

static const signature_t text_signatures[] = {
    {"<", "HTML or XML", "if it is a workbook, " SAVE_AS_CSV ". Otherwise " EXPORT_AS_CSV},
    {"{\\rtf", "formatted text (RTF)", "save it as plain text, and import that"},
    {"-- ", "an SQL dump", DUMP_AS_CSV},
    {"--\n", "an SQL dump", DUMP_AS_CSV},
    {"/*!", "an SQL dump", DUMP_AS_CSV},
    {"CREATE TABLE", "an SQL dump", DUMP_AS_CSV},
    {"INSERT INTO", "an SQL dump", DUMP_AS_CSV},
};

static status_t refuse(const signature_t *signature, problem_t *problem) {
    return problem_set(problem, ST_UNREADABLE_FILE, "the file is %s; %s", signature->what,
                       signature->advice);
}

static status_t check(slice_t start, const signature_t *all, size_t count, problem_t *problem) {
    for (size_t i = 0; i < count; i++)
        if (slice_starts_with(start, slice_of(all[i].start)))
            return refuse(&all[i], problem);
    return ST_OK;
}

status_t foreign_check_bytes(slice_t start, problem_t *problem) {
    return check(start, binary_signatures, COUNT_OF(binary_signatures), problem);
}

status_t foreign_check_text(slice_t start, problem_t *problem) {
    enum { SAMPLE_BYTES = 4096, BYTES_A_CONTROL = 20 };
    start = slice_head(slice_trim(start), SAMPLE_BYTES);
    size_t controls = 0;
    for (size_t i = 0; i < start.len; i++)
        controls += (uint8_t)start.ptr[i] < ' ' && !slice_has(SLICE("\t\r\n"), start.ptr[i]);
    if (controls * BYTES_A_CONTROL > start.len)
        return refuse(&(signature_t){"", "not text", EXPORT_AS_CSV}, problem);
    return check(start, text_signatures, COUNT_OF(text_signatures), problem);
}
