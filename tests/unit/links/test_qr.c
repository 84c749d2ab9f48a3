#include <png.h>

#include "gateway/formats/qr.h"
#include "proto/base/file.h"
#include "support/programs.h"
#include "support/table_rows.h"
#include "support/threads.h"

/* 21 bytes need 25 modules at level M, and 33 with the quiet zone. */
#define LINK "https://sho.rt/spring"

typedef struct {
    slice_t text;
    qr_format_t format;
    unsigned size;
    buffer_t image;
    status_t status;
    problem_t problem;
} order_t;

typedef struct {
    unsigned size;
    uint8_t *greys;
} pixels_t;

static void *render(void *context) {
    order_t *order = context;
    order->status =
        qr_render(order->text, order->format, order->size, &order->image, &order->problem);
    return NULL;
}

/* The path of a PNG file of what was drawn on a worker's stack. */
static const char *drawn(slice_t text, qr_format_t format, unsigned size) {
    order_t order = {.text = text, .format = format, .size = size};
    unit_thread_join(unit_thread_start(render, &order));
    assert_int_equal(order.status, ST_OK);
    const char *path = path_join(unit_arena(), unit_directory(), "code");
    assert_int_equal(file_replace(path, buffer_slice(&order.image), &order.problem), ST_OK);
    buffer_free(&order.image);
    if (format == QR_SVG) {
        slice_t png = program_output((const char *[]){"rsvg-convert", path, NULL});
        assert_int_equal(file_replace(path, png, &order.problem), ST_OK);
    }
    return path;
}

static slice_t scanned(const char *path) {
    return program_output((const char *[]){"zbarimg", "--quiet", "--nodbus", "--raw", "--oneshot",
                                           "-Sdisable", "-Sqrcode.enable", "-Sbinary", path, NULL});
}

/* What is transparent comes out black. */
static pixels_t pixels_of(const char *path) {
    png_image image = {.version = PNG_IMAGE_VERSION};
    assert_true(png_image_begin_read_from_file(&image, path));
    assert_int_equal(image.width, image.height);
    image.format = PNG_FORMAT_GRAY;
    pixels_t pixels = {image.width, arena_alloc(unit_arena(), (size_t)image.width * image.height)};
    assert_true(png_image_finish_read(&image, NULL, pixels.greys, 0, NULL));
    return pixels;
}

static void a_scanner_reads_back_the_very_text(void **state) {
    (void)state;
    const slice_t texts[] = {
        SLICE(LINK),
        SLICE("https://sho.rt/%E6%9D%B1%E4%BA%AC/aB3?<&\">"),
        repeated("https://sho.rt/", "%F0%9F%8E%89", 91),
        repeated("", "a", QR_TEXT_MAX_BYTES),
    };
    for (size_t i = 0; i < COUNT_OF(texts); i++) {
        assert_slice_equal(scanned(drawn(texts[i], QR_PNG, 601)), texts[i].ptr);
        assert_slice_equal(scanned(drawn(texts[i], QR_SVG, 601)), texts[i].ptr);
    }
}

static void the_code_is_centred_in_whole_pixels_with_a_quiet_zone(void **state) {
    (void)state;
    pixels_t least = pixels_of(drawn(SLICE(LINK), QR_PNG, 0));
    assert_int_equal(least.size, 33);
    assert_int_equal(least.greys[4 * 33 + 4], 0);
    const struct {
        unsigned size, scale, margin;
    } rows[] = {{33, 1, 4}, {65, 1, 20}, {66, 2, 8}, {300, 9, 37}, {QR_MAX_PIXELS, 124, 498}};
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        pixels_t pixels = pixels_of(drawn(SLICE(LINK), QR_PNG, rows[i].size));
        assert_int_equal(pixels.size, rows[i].size);
        for (unsigned at = 0; at < pixels.size * pixels.size; at++) {
            /* Left of or above the code, these wrap around. */
            unsigned x = (at % pixels.size - rows[i].margin) / rows[i].scale;
            unsigned y = (at / pixels.size - rows[i].margin) / rows[i].scale;
            uint8_t expected = x < 25 && y < 25 ? least.greys[(y + 4) * 33 + x + 4] : 255;
            if (pixels.greys[at] != expected)
                fail_msg("pixel %u at size %u", at, pixels.size);
        }
    }
}

static void both_formats_show_the_same_pixels(void **state) {
    (void)state;
    const unsigned sizes[] = {1, 100, 301};
    for (size_t i = 0; i < COUNT_OF(sizes); i++) {
        pixels_t png = pixels_of(drawn(SLICE(LINK), QR_PNG, sizes[i]));
        pixels_t svg = pixels_of(drawn(SLICE(LINK), QR_SVG, sizes[i]));
        assert_int_equal(svg.size, png.size);
        assert_memory_equal(svg.greys, png.greys, (size_t)png.size * png.size);
    }
}

static void expect_refused(slice_t text, unsigned size, status_t status, const char *cause) {
    order_t order = {.text = text, .format = QR_PNG, .size = size};
    render(&order);
    expect_refusal(text, order.status, status, &order.problem, cause);
    assert_int_equal(order.image.len, 0);
}

static void what_does_not_fit_is_refused_with_the_limit(void **state) {
    (void)state;
    expect_refused(SLICE(LINK), QR_MAX_PIXELS + 1, ST_INVALID_FIELD, "4096");
    expect_refused(SLICE(""), 100, ST_BAD_REQUEST, "1 to 2331");
    expect_refused(repeated("", "a", QR_TEXT_MAX_BYTES + 1), 100, ST_BAD_REQUEST, "1 to 2331");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_scanner_reads_back_the_very_text),
        cmocka_unit_test(the_code_is_centred_in_whole_pixels_with_a_quiet_zone),
        cmocka_unit_test(both_formats_show_the_same_pixels),
        cmocka_unit_test(what_does_not_fit_is_refused_with_the_limit),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
