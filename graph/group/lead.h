/* Running a group on an instance of its structure. The cache and templates each have a kind of lead, which
 * finds the instance and the memory. The rest is here, in the order in which it is called. */
#pragma once

#include "core/memory/pool.h"
#include "graph/group/instance.h"

/* A copy to or from plain host memory. */
typedef struct {
    weir__region rows;
    cu_address packed;
} weir__staged_copy;

/* The state of a lead starts with this. */
typedef struct {
    weir__group group;
    const weir__structure *structure;
    weir__resource **temps; /* by the structure's numbers; NULL where the group has none */
    size_t *cell_offsets;
    size_t arena_bytes;
    weir__staging_need need[WEIR__STAGING_WAYS];
    weir__staged_copy *copies[WEIR__STAGING_WAYS]; /* codes are read in place, and leave theirs unused */
    weir__values values;
    uint64_t shape_hash;

    /* The kind sets these before it patches. */
    weir__group_instance *instance;
    weir__block *arena; /* or NULL */
    cu_address staging[WEIR__STAGING_WAYS];

    uint32_t patches;
    bool is_patched, has_copied[WEIR__STAGING_WAYS];
} weir__lead;

/* For a lead with a zeroed state that has its last step, and members that have just been outlined. Gives the
 * temps their places in an arena. False if host memory has run out. */
bool weir__lead_init(weir__step *step, const weir__outline *outline, const weir__structure *structure,
                     weir__resource **temps);

/* Takes the instance that needs the least work out of a list that has the most recently used first, or
 * returns false if that is empty. New arguments cost the driver little, but a new grid makes it prepare the
 * whole graph again. So this looks for the same shapes first, and then for the same memory. */
bool weir__lead_take_instance(weir__step *step, weir__link *idle);

/* Of a temp that the group has, by the structure's number. 0 if it has no bytes. */
cu_address weir__lead_temp_address(const weir__lead *lead, uint32_t number);

/* Gives the instance the members' values. After a failure the group must run one by one. */
bool weir__lead_patch(weir__step *step);

/* Gives a new instance the values of the steps from `first` on, with no memory for temps or staging. */
bool weir__set_first_values(weir__group_instance *instance, const weir__step *first);

/* These are a kind's functions, or the ends of them. */
bool weir__lead_copy_in(weir__step *step);
weir_status weir__lead_launch(weir__step *step, const weir__values *values, cu_stream stream,
                              weir_error *error);
void weir__lead_issued(weir__step *step, weir__timeline *timeline);
bool weir__lead_finish(weir__step *step);
