#include "callviz/style.h"

#include <math.h>

#define READABLE_CONTRAST 4.5

static double channel_of(double hue, double saturation, double lightness, double offset)
{
    double sector = fmod(offset + 12 * hue, 12);
    double amplitude = saturation * MIN(lightness, 1 - lightness);
    return lightness - amplitude * CLAMP(MIN(sector - 3, 9 - sector), -1, 1);
}

cv_color cv_theme_ramp(const cv_theme *theme, double share, double skew)
{
    share = CLAMP(share, 0, 1);
    double position = skew == 1 ? share : (pow(skew, share) - 1) / (skew - 1), hsl[3];
    for (size_t i = 0; i < 3; i++)
        hsl[i] = theme->coldest.values[i] +
                 position * (theme->hottest.values[i] - theme->coldest.values[i]);
    static const double offsets[] = {0, 8, 4};
    cv_color color = 0;
    for (size_t i = 0; i < 3; i++) {
        double channel = CLAMP(channel_of(hsl[0], hsl[1], hsl[2], offsets[i]), 0, 1);
        color = color << 8 | (cv_color)(255 * pow(channel, theme->gamma) + 0.5);
    }
    return color;
}

double cv_theme_step_start(const cv_theme *theme, unsigned step, double skew)
{
    double percent = theme->steps.values[step - 1];
    if (skew == 1)
        return percent;
    /* The share that the ramp's curve takes to this step, to the two digits that the key shows. */
    percent = 100 * log1p(percent / 100 * (skew - 1)) / log(skew);
    double unit = pow(10, floor(log10(percent)) - 1);
    return unit > 0 ? round(percent / unit) * unit : 0;
}

cv_color cv_theme_fill(const cv_theme *theme, double share, double skew)
{
    unsigned step = 0;
    while (step < theme->steps.count &&
           100 * share >= cv_theme_step_start(theme, step + 1, skew) * (1 - 1e-9))
        step++;
    return theme->fills.values[step];
}

static double luminance(cv_color color)
{
    static const double weights[] = {0.0722, 0.7152, 0.2126};
    double sum = 0;
    for (size_t i = 0; i < 3; i++, color >>= 8) {
        double channel = (color & 0xFF) / 255.0;
        sum += weights[i] *
               (channel <= 0.04045 ? channel / 12.92 : pow((channel + 0.055) / 1.055, 2.4));
    }
    return sum;
}

double cv_color_contrast(cv_color a, cv_color b)
{
    double first = luminance(a) + 0.05, second = luminance(b) + 0.05;
    return MAX(first, second) / MIN(first, second);
}

cv_color cv_theme_text_on(const cv_theme *theme, cv_color fill, cv_color wanted)
{
    if (cv_color_contrast(fill, wanted) >= READABLE_CONTRAST)
        return wanted;
    return cv_color_contrast(fill, theme->text) >= cv_color_contrast(fill, theme->inverse_text)
               ? theme->text
               : theme->inverse_text;
}
