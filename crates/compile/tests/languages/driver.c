#include <math.h>
#include <stdio.h>

#include "other.h"
#include "pick.h"
#include "pick.h"

static const struct {
    sort_features features;
    int among[5];
    int count;
} probes[] = {
#include "probes.h"
};

int main(void) {
    for (size_t at = 0; at < sizeof probes / sizeof *probes; at++) {
        const sort_features *features = &probes[at].features;
        sort_algorithm among[5];
        int listed = 0;
        for (int one = 0; one < 5; one++) among[one] = (sort_algorithm)probes[at].among[one];
        while (sort_shortlist(features)[listed] != SORT_NONE) listed++;
        printf("%s|%s|%d|%d\n", sort_name(sort_pick(features)),
               sort_name(sort_pick_among(features, among, probes[at].count)), sort_is_outside(features), listed);
    }
    return sort_pick_among(&probes[0].features, 0, 0) != SORT_NONE;
}
