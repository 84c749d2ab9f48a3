#include "gateway/formats/qr.h"

#include <png.h>
#include <qrencode.h>

enum { QUIET_MODULES = 4 };

typedef struct {
    const uint8_t *modules;
    unsigned width; /* in modules; the rest are in pixels */
    unsigned scale;
    unsigned margin;
    unsigned size;
} picture_t;

static picture_t picture_of(const QRcode *code, unsigned size) {
    unsigned width = (unsigned)code->width;
    unsigned least = width + 2 * QUIET_MODULES;
    if (size < least)
        size = least;
    unsigned scale = size / least;
    return (picture_t){code->data, width, scale, (size - width * scale) / 2, size};
}

static bool is_dark(const picture_t *picture, unsigned x, unsigned y) {
    return x < picture->width && y < picture->width && picture->modules[y * picture->width + x] & 1;
}

/* Each run of dark modules is a stroke, one module wide, along the middle of its row. */
static void add_svg_row(const picture_t *picture, unsigned y, buffer_t *out) {
    unsigned pen = 0;
    for (unsigned x = 0; x < picture->width; x++) {
        unsigned start = x;
        while (is_dark(picture, x, y))
            x++;
        if (x == start)
            continue;
        if (pen)
            buffer_printf(out, "m%u 0h%u", start - pen, x - start);
        else
            buffer_printf(out, "M%u %u.5h%u", start, y, x - start);
        pen = x;
    }
}

static void add_svg(const picture_t *picture, buffer_t *out) {
    unsigned size = picture->size;
    buffer_printf(
        out,
        "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"%u\" height=\"%u\" "
        "viewBox=\"0 0 %u %u\" shape-rendering=\"crispEdges\">"
        "<path fill=\"#fff\" d=\"M0 0h%uv%uH0z\"/>"
        "<path fill=\"none\" stroke=\"#000\" transform=\"translate(%u %u) scale(%u)\" d=\"",
        size, size, size, size, size, size, picture->margin, picture->margin, picture->scale);
    for (unsigned y = 0; y < picture->width; y++)
        add_svg_row(picture, y, out);
    buffer_add_text(out, "\"/></svg>\n");
}

static void take_png_bytes(png_structp png, png_bytep bytes, size_t len) {
    buffer_add(png_get_io_ptr(png), slice_at(bytes, len));
}

static void flush_nothing(png_structp png) {
    (void)png;
}

/* A bit a pixel, set for white. */
static void paint_row(const picture_t *picture, unsigned module_y, uint8_t *row) {
    memset(row, 0xff, (picture->size + 7) / 8);
    for (unsigned offset = 0; offset < picture->width * picture->scale; offset++) {
        unsigned x = picture->margin + offset;
        if (is_dark(picture, offset / picture->scale, module_y))
            row[x / 8] &= (uint8_t) ~(0x80U >> x % 8);
    }
}

static void write_png(const picture_t *picture, png_structp png, png_infop info) {
    png_set_IHDR(png, info, picture->size, picture->size, 1, PNG_COLOR_TYPE_GRAY,
                 PNG_INTERLACE_NONE, PNG_COMPRESSION_TYPE_DEFAULT, PNG_FILTER_TYPE_DEFAULT);
    png_write_info(png, info);
    uint8_t row[QR_MAX_PIXELS / 8];
    paint_row(picture, picture->width, row);
    for (unsigned y = 0; y < picture->size; y++) {
        if (y >= picture->margin && (y - picture->margin) % picture->scale == 0)
            paint_row(picture, (y - picture->margin) / picture->scale, row);
        png_write_row(png, row);
    }
    png_write_end(png, info);
}

/* libpng reports a failure by jumping back here. */
static bool try_png(const picture_t *picture, png_structp png, png_infop info) {
    if (setjmp(png_jmpbuf(png)))
        return false;
    write_png(picture, png, info);
    return true;
}

static bool add_png(const picture_t *picture, buffer_t *out) {
    png_structp png = png_create_write_struct(PNG_LIBPNG_VER_STRING, NULL, NULL, NULL);
    png_infop info = png_create_info_struct(png);
    png_set_write_fn(png, out, take_png_bytes, flush_nothing);
    bool is_written = info && try_png(picture, png, info);
    png_destroy_write_struct(&png, &info);
    return is_written;
}

status_t qr_render(slice_t text, qr_format_t format, unsigned size_pixels, buffer_t *out,
                   problem_t *problem) {
    if (size_pixels > QR_MAX_PIXELS)
        return problem_blame(problem, "size",
                             problem_set(problem, ST_INVALID_FIELD,
                                         "A QR code can be at most %d pixels wide.",
                                         QR_MAX_PIXELS));
    if (!text.len || text.len > QR_TEXT_MAX_BYTES)
        return problem_set(problem, ST_BAD_REQUEST, "A QR code holds 1 to %d bytes, not %zu.",
                           QR_TEXT_MAX_BYTES, text.len);

    QRcode *code = QRcode_encodeData((int)text.len, (const uint8_t *)text.ptr, 0, QR_ECLEVEL_M);
    bool is_drawn = code != NULL;
    if (code) {
        picture_t picture = picture_of(code, size_pixels);
        if (format == QR_SVG)
            add_svg(&picture, out);
        else
            is_drawn = add_png(&picture, out);
        QRcode_free(code);
    }
    return is_drawn ? ST_OK : problem_set(problem, ST_INTERNAL, "The QR code could not be drawn.");
}
