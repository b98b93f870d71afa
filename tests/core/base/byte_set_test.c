/* A byte set against an array of flags, and what its regions cost. */
#include "core/base/byte_set.h"
#include "expect.h"
#include "random.h"

enum { BYTES = 720, SEEDS = 1500, CHANGES = 24 };

static weir__region random_region(dice *d) {
    static const uint64_t usual_pitches[] = {2, 3, 4, 6, 8, 12, 24, 60};
    weir__region region = {.begin = below(d, chance(d, 50) ? 30 : BYTES), .rows = 1};
    uint32_t room = BYTES - (uint32_t)region.begin;
    region.pitch = chance(d, 80) ? usual_pitches[below(d, LENGTH(usual_pitches))] : between(d, 1, 200);
    if (chance(d, 25) || region.pitch > room) {
        region.width = below(d, room + 1);
        region.pitch = 0;
        return region;
    }
    region.width = between(d, 1, (uint32_t)region.pitch);
    region.rows = below(d, room / (uint32_t)region.pitch + 1);
    return region;
}

static bool count_visits(void *data, weir__region part) {
    uint8_t *visits = data;
    for (uint64_t row = 0; row < part.rows; row++)
        for (uint64_t at = weir__region_row(part, row).begin; at < weir__region_row(part, row).end; at++)
            visits[at]++;
    return true;
}

static void check_queries(const weir__byte_set *set, const uint8_t *members, weir__region region, int seed) {
    uint8_t asked[BYTES] = {0}, present[BYTES] = {0}, absent[BYTES] = {0};
    count_visits(asked, region);
    weir__byte_set_visit_present(set, region, count_visits, present);
    weir__byte_set_visit_absent(set, region, count_visits, absent);
    for (int at = 0; at < BYTES; at++)
        if (present[at] != (asked[at] && members[at]) || absent[at] != (asked[at] && !members[at]))
            ck_abort_msg("seed %d: byte %d is visited wrongly", seed, at);
    if (weir__byte_set_overlaps(set, region) != (memchr(present, 1, BYTES) != NULL) ||
        weir__byte_set_contains(set, region) != !memchr(absent, 1, BYTES))
        ck_abort_msg("seed %d: a query disagrees with its visits", seed);
}

/* After a failure, each byte of the region may be in either state, and no other has changed. */
static void change(weir__byte_set *set, uint8_t *members, weir__region region, bool add, int seed) {
    uint8_t asked[BYTES] = {0}, now[BYTES] = {0};
    count_visits(asked, region);
    bool done = add ? weir__byte_set_add(set, region) : weir__byte_set_remove(set, region);
    weir__byte_set_visit_present(set, WEIR__ALL_BYTES, count_visits, now);
    for (int at = 0; at < BYTES; at++) {
        bool right = asked[at] ? now[at] == add || (!done && now[at] == members[at]) : now[at] == members[at];
        if (!right) ck_abort_msg("seed %d: byte %d is wrong", seed, at);
    }
    memcpy(members, now, BYTES);
    if ((set->band_count != 0) != (memchr(members, 1, BYTES) != NULL))
        ck_abort_msg("seed %d: an empty set has bands", seed);
}

START_TEST(random_changes_match_an_array) {
    for (int seed = 1; seed <= SEEDS; seed++) {
        dice d = {(uint64_t)seed};
        weir__byte_set set = {0};
        uint8_t members[BYTES] = {0};
        for (int i = 0; i < CHANGES; i++) {
            weir_testing_fail_allocation(chance(&d, 10) ? between(&d, 1, 12) : 0);
            weir__region region = random_region(&d);
            change(&set, members, region, chance(&d, 55), seed);
            if (chance(&d, 10)) weir__byte_set_compact(&set);
            check_queries(&set, members, random_region(&d), seed);
        }
        weir__byte_set_free(&set);
    }
    weir_testing_fail_allocation(0);
}
END_TEST

/* No machine could go through this many rows. */
#define COUNTLESS ((uint64_t)1 << 50)

START_TEST(planes_of_different_pitches_interleave_to_a_solid_range) {
    const weir__region planes[] = {{0, 1, 2, 2 * COUNTLESS}, {1, 1, 4, COUNTLESS}, {3, 1, 4, COUNTLESS}};
    const weir__region whole = weir__region_of((weir__range){0, 4 * COUNTLESS});
    weir__byte_set set = {0};
    for (size_t i = 0; i < LENGTH(planes); i++) {
        ck_assert(!weir__byte_set_contains(&set, whole) && !weir__byte_set_overlaps(&set, planes[i]));
        ck_assert(weir__byte_set_add(&set, planes[i]));
        ck_assert(weir__byte_set_contains(&set, planes[i]));
    }
    ck_assert(weir__byte_set_contains(&set, whole));
    for (size_t i = 0; i < LENGTH(planes); i++) ck_assert(weir__byte_set_remove(&set, planes[i]));
    ck_assert_uint_eq(set.band_count, 0);
}
END_TEST

START_TEST(each_tile_costs_a_few_allocations_in_any_order) {
    enum { SIDE = 100, TILES = SIDE * SIDE, STEP = 7919, PITCH = 16 * SIDE, ROWS = 1 << 20 };
    weir__byte_set set = {0};
    weir_testing_fail_allocation(4 * TILES);
    for (uint64_t i = 0; i < TILES; i++) {
        const uint64_t orders[] = {i, TILES - 1 - i, i % SIDE * SIDE + i / SIDE, i * STEP % TILES};
        uint64_t row = orders[_i] / SIDE, column = orders[_i] % SIDE;
        if (!weir__byte_set_add(&set, (weir__region){row * ROWS * PITCH + column * 16, 8, PITCH, ROWS}))
            ck_abort_msg("%d allocations were not enough", 4 * TILES);
    }
    weir_testing_fail_allocation(0);
    weir__byte_set_compact(&set);
    ck_assert_uint_eq(set.band_count, 1);
    weir__byte_set_free(&set);
}
END_TEST

int main(void) {
    Suite *suite = suite_create("byte set");
    TCase *tests = add_case(suite, "byte set");
    tcase_add_test(tests, random_changes_match_an_array);
    tcase_add_test(tests, planes_of_different_pitches_interleave_to_a_solid_range);
    tcase_add_loop_test(tests, each_tile_costs_a_few_allocations_in_any_order, 0, 4);
    return run_suite(suite, false);
}
