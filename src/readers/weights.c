#include "readers/weights.h"

#include "readers/reader.h"

#include <math.h>

/* Seven hours at perf's 4 kHz. Real counts that large have no error worth showing. */
#define MOST_SAMPLES 1e8
#define MOST_SAMPLES_A_STACK 1e5 /* on average */

/* That many counts do not share so large a divisor by chance. */
enum { SMALLEST_PERIOD = 1000, STACKS_FOR_A_PERIOD = 20 };

void cv_weights_note(cv_weights *weights, double weight)
{
    weights->count++;
    weights->sum += weight;
    weights->has_fractions |= weight != floor(weight);
    if (weight > MOST_SAMPLES || (weights->divisor && weights->divisor < SMALLEST_PERIOD))
        return;
    for (uint64_t other = (uint64_t)weight, rest; other; other = rest) {
        rest = weights->divisor % other;
        weights->divisor = other;
    }
}

static bool are_counts(const cv_weights *weights)
{
    return !weights->has_fractions && weights->sum < MOST_SAMPLES &&
           weights->sum < MOST_SAMPLES_A_STACK * (double)weights->count &&
           (weights->divisor < SMALLEST_PERIOD || weights->count < STACKS_FOR_A_PERIOD);
}

void cv_weights_settle(const cv_weights *weights, cv_profile *profile, cv_metric *metric)
{
    metric->sampled = are_counts(weights);
    const char *name = metric->sampled ? "samples" : weights->has_fractions ? "weight" : "cost";
    metric->name = cv_profile_intern(profile, cv_text_of(name));
    metric->unit = cv_profile_intern(profile, cv_text_of(metric->sampled ? "samples" : "units"));
    if (!metric->sampled)
        return;
    metric->period = 1;
    cv_profile_add_column(profile, &metric->frame_samples, &metric->frame_self, 1);
}
