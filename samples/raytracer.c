/* A small ray tracer to profile: raytracer [IMAGE.ppm].
 * Its hot spot is nearest_hit, which tries every sphere for every ray. */
#include <math.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

#define WIDTH 800
#define HEIGHT 500
#define SPHERES 250
#define BOUNCES 3
#define OCTAVES 5
#define BLUR_RADIUS 40

/* Arithmetic stays inline, so that the profile shows the program's own steps. */
#define INLINE static inline __attribute__((always_inline))

typedef struct {
    double x, y, z;
} vector;

typedef struct {
    vector center, color;
    double radius;
} sphere;

static sphere scene[SPHERES];
static vector image[HEIGHT][WIDTH], glow[HEIGHT][WIDTH];
static unsigned char pixels[HEIGHT][WIDTH][3];
static const vector sun = {0.48, 0.8, -0.36};

INLINE double dot(vector a, vector b)
{
    return a.x * b.x + a.y * b.y + a.z * b.z;
}

INLINE vector scaled(vector a, double factor)
{
    return (vector){a.x * factor, a.y * factor, a.z * factor};
}

INLINE vector along(vector from, vector direction, double distance)
{
    return (vector){from.x + direction.x * distance, from.y + direction.y * distance,
                    from.z + direction.z * distance};
}

/* A number from 0 to 1 that depends only on the seed. */
INLINE double scatter(uint32_t seed)
{
    for (int round = 0; round < 3; round++)
        seed = (seed ^ seed >> 15) * 2654435761U + 1;
    return seed / (double)UINT32_MAX;
}

INLINE double distance_to(const sphere *ball, vector from, vector direction)
{
    vector offset = along(ball->center, from, -1);
    double middle = dot(offset, direction);
    double square = middle * middle - dot(offset, offset) + ball->radius * ball->radius;
    return square > 0 && middle > 0 ? middle - sqrt(square) : INFINITY;
}

static void build_scene(void)
{
    scene[0] = (sphere){{0, -1000, 0}, {0.9, 0.9, 0.85}, 1000};
    for (uint32_t i = 1; i < SPHERES; i++) {
        uint32_t seed = i * 6;
        double radius = 0.1 + 0.3 * scatter(seed);
        scene[i] = (sphere){{40 * scatter(seed + 1) - 20, radius, 4 + 30 * scatter(seed + 2)},
                            {scatter(seed + 3), scatter(seed + 4), scatter(seed + 5)},
                            radius};
    }
}

static const sphere *nearest_hit(vector from, vector direction, double *nearest)
{
    const sphere *hit = NULL;
    *nearest = INFINITY;
    for (int i = 0; i < SPHERES; i++) {
        double distance = distance_to(&scene[i], from, direction);
        if (distance < *nearest) {
            *nearest = distance;
            hit = &scene[i];
        }
    }
    return hit;
}

static bool in_shadow(vector point)
{
    for (int i = 0; i < SPHERES; i++)
        if (distance_to(&scene[i], point, sun) < INFINITY)
            return true;
    return false;
}

static double noise(double x, double y)
{
    double sum = 0, weights = 0;
    for (int row = (int)y - 1; row <= (int)y + 2; row++)
        for (int column = (int)x - 1; column <= (int)x + 2; column++) {
            double square = (x - column) * (x - column) + (y - row) * (y - row);
            double weight = square < 4 ? (4 - square) * (4 - square) : 0;
            sum += weight * scatter((uint32_t)row * 7919 + (uint32_t)column);
            weights += weight;
        }
    return sum / weights;
}

static double turbulence(double x, double y, int octaves)
{
    return octaves ? (noise(x, y) + turbulence(2 * x, 2 * y, octaves - 1)) / 2 : 0;
}

static vector sky_color(vector direction)
{
    double cloud = turbulence(9 * direction.x + 20, 30 * direction.y + 40, OCTAVES);
    return along((vector){0.1, 0.3, 0.7}, (vector){1.1, 0.8, 0.4}, cloud);
}

static vector marble(vector color, vector point)
{
    return scaled(color, 0.4 + turbulence(fabs(3 * point.x + 300), fabs(3 * point.z), OCTAVES));
}

static vector trace_ray(vector from, vector direction, int bounces);

static vector reflect(vector point, vector normal, vector direction, int bounces)
{
    return trace_ray(point, along(direction, normal, -2 * dot(direction, normal)), bounces - 1);
}

static vector shade(const sphere *ball, vector point, vector direction, int bounces)
{
    vector normal = scaled(along(point, ball->center, -1), 1 / ball->radius);
    vector color = ball == scene ? marble(ball->color, point) : ball->color;
    double light = dot(normal, sun);
    point = along(point, normal, 1e-6);
    color = scaled(color, light > 0 && !in_shadow(point) ? 0.1 + 0.6 * light : 0.1);
    return bounces ? along(color, reflect(point, normal, direction, bounces), 0.3) : color;
}

static vector trace_ray(vector from, vector direction, int bounces)
{
    double distance;
    const sphere *hit = nearest_hit(from, direction, &distance);
    return hit ? shade(hit, along(from, direction, distance), direction, bounces)
               : sky_color(direction);
}

static void render(void)
{
    for (int y = 0; y < HEIGHT; y++)
        for (int x = 0; x < WIDTH; x++) {
            vector view = {x - WIDTH / 2.0, HEIGHT / 4.0 - y, WIDTH};
            vector direction = scaled(view, 1 / sqrt(dot(view, view)));
            image[y][x] = trace_ray((vector){0, 2, 0}, direction, BOUNCES);
        }
}

/* Adds a faint streak to the picture, in the direction of one step. */
static void blur(int step_x, int step_y)
{
    for (int y = 0; y < HEIGHT; y++)
        for (int x = 0; x < WIDTH; x++)
            for (int i = -BLUR_RADIUS; i <= BLUR_RADIUS; i++) {
                int column = x + i * step_x, row = y + i * step_y;
                if (column >= 0 && column < WIDTH && row >= 0 && row < HEIGHT)
                    glow[y][x] = along(glow[y][x], image[row][column], 0.03 / BLUR_RADIUS);
            }
}

static void tone_map(void)
{
    for (int y = 0; y < HEIGHT; y++)
        for (int x = 0; x < WIDTH; x++) {
            vector color = along(image[y][x], glow[y][x], 1);
            const double channels[] = {color.x, color.y, color.z};
            for (int i = 0; i < 3; i++)
                pixels[y][x][i] = (unsigned char)(channels[i] < 1 ? 255 * sqrt(channels[i]) : 255);
        }
}

static void post_process(void)
{
    blur(1, 0);
    blur(0, 1);
    tone_map();
}

static bool write_image(const char *path)
{
    FILE *file = fopen(path, "wb");
    if (!file)
        return false;
    fprintf(file, "P6 %d %d 255\n", WIDTH, HEIGHT);
    bool written = fwrite(pixels, sizeof pixels, 1, file) == 1;
    return fclose(file) == 0 && written;
}

int main(int argc, char **argv)
{
    build_scene();
    render();
    post_process();
    if (argc > 1 && !write_image(argv[1])) {
        perror(argv[1]);
        return 1;
    }
    return 0;
}
