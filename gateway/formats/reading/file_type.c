/* libmagic 5.44 was tried instead of this table. It reports MySQL and PostgreSQL dumps as plain
 * text, and a valid CSV file with <title> in one cell as HTML. It also needs an 8 MB database. */
#include "gateway/formats/reading/file_type.h"

#include "proto/base/memory.h"

#define SAVE_AS_CSV "open it, save the sheet of links as CSV UTF-8, and import that"
#define DUMP_AS_CSV "export its table of links as CSV with column names, and import that"
#define EXPORT_AS_CSV "export the links as CSV or JSON, and import that"

static const struct {
    const char *prefixes; /* separated by | */
    const char *explanation;
} types[] = {
    {"PK\x03\x04", "a workbook (.xlsx, .ods, .numbers) or a ZIP archive; " SAVE_AS_CSV
                   "; if it is an archive, unpack it first"},
    {"\xD0\xCF\x11\xE0", "an Excel workbook; " SAVE_AS_CSV},
    {"\x1F\x8B|\x28\xB5\x2F\xFD|\xFD\x37zXZ|BZh9|7z\xBC\xAF",
     "compressed (gzip, zstd, xz, bzip2 or 7-Zip); unpack it, and import the CSV or JSON file "
     "inside"},
    {"%PDF-", "a PDF; " EXPORT_AS_CSV},
    {"SQLite format 3|PGDMP", "an SQLite database or a PostgreSQL dump; " DUMP_AS_CSV},
    {"-- |--\n|/*!|CREATE TABLE|INSERT INTO", "an SQL dump; " DUMP_AS_CSV},
    {"<", "HTML or XML; if it is a workbook, " SAVE_AS_CSV ". Otherwise " EXPORT_AS_CSV},
    {"{\\rtf", "formatted text (RTF); save it as plain text, and import that"},
};

status_t file_type_check(slice_t start, problem_t *problem) {
    enum { MAX_CONTROL_PERCENT = 5 };
    start = slice_trim(slice_head(start, FILE_TYPE_SAMPLE_BYTES));
    for (size_t i = 0; i < COUNT_OF(types); i++)
        for (slice_t rest = slice_of(types[i].prefixes); rest.len;)
            if (slice_starts_with(start, slice_cut(&rest, '|')))
                return problem_set(problem, ST_UNREADABLE_FILE, "the file is %s",
                                   types[i].explanation);
    size_t controls = 0;
    for (size_t i = 0; i < start.len; i++)
        controls += (uint8_t)start.ptr[i] < ' ' && !ascii_is_space(start.ptr[i]);
    if (100 * controls <= MAX_CONTROL_PERCENT * start.len)
        return ST_OK;
    return problem_set(problem, ST_UNREADABLE_FILE,
                       "the file is not text; " EXPORT_AS_CSV ". If it is UTF-16 without a byte "
                       "order mark, " NAME_THE_ENCODING ", such as UTF-16LE");
}
