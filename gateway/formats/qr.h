/* QR codes as images: black on white, at error correction level M. */
#ifndef GATEWAY_FORMATS_QR_H
#define GATEWAY_FORMATS_QR_H

#include "proto/base/buffer.h"
#include "proto/base/status.h"

typedef enum { QR_SVG, QR_PNG } qr_format_t;

enum { QR_MAX_PIXELS = 4096, QR_TEXT_MAX_BYTES = 2331 };

/* Adds a square image of `size_pixels` to `out`, or a larger one if a module would get less than a
 * pixel. Modules are whole pixels; what is left over widens the quiet zone of four modules.
 * ST_INVALID_FIELD, blaming "size", above QR_MAX_PIXELS; ST_BAD_REQUEST when the text is empty or
 * too long. */
status_t qr_render(slice_t text, qr_format_t format, unsigned size_pixels, buffer_t *out,
                   problem_t *problem);

#endif
