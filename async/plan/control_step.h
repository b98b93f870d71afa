/* The one kind of step behind if, while and repeat. */
#pragma once

#include "async/plan/plan.h"

typedef enum { WEIR__IF, WEIR__WHILE, WEIR__REPEAT } weir__control_form;

/* The step's first access is the value, and a frozen repeat's second is its counter. The rest are the body's.
 */
typedef struct {
    weir__control_form form;
    weir__steps body;
} weir__control;

/* NULL for any other kind of step. */
weir__control *weir__step_control(const weir__step *step);
