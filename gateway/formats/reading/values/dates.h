/* Dates as other services and spreadsheets write them. The order of day and month is never guessed
 * here. */
#ifndef GATEWAY_FORMATS_READING_VALUES_DATES_H
#define GATEWAY_FORMATS_READING_VALUES_DATES_H

#include "proto/model/values/timestamp.h"

typedef enum { ORDER_UNKNOWN, ORDER_MONTH_FIRST, ORDER_DAY_FIRST } date_order_t;

typedef struct {
    date_order_t order; /* the only one in which it is a date, as for 28/01/2022 */
    bool is_ambiguous;  /* it is two different dates, as 05/06/2022 is */
    bool is_dotted;     /* as in 05.06.2022, which no service writes month first */
} date_clue_t;

date_clue_t date_clue(slice_t text);

/* Whatever timestamp_parse takes, and the year last, English names of months, AM and PM, and a
 * spreadsheet's day numbers. In whole seconds; 0 for MySQL's zero date. */
status_t date_parse(slice_t text, date_order_t order, bare_date_t bare_date, int64_t *time_ms,
                    problem_t *problem);

#endif
