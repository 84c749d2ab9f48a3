/* The part of `shortwire check` that is about data directories. */
#ifndef GATEWAY_MAIN_DAMAGE_DATA_CHECK_H
#define GATEWAY_MAIN_DAMAGE_DATA_CHECK_H

#include "gateway/main/backups/inspection.h"

/* `root` is one role's directory, or holds those of several. */
status_t data_check(inspection_t *inspection, const char *root);

#endif
