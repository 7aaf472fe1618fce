/* A position-independent executable is moved by whole pages. So each function in the log votes for
 * the moves that would put some symbol there, and the moves with the most votes are checked. */
#include "load_address.h"

#include "modules.h"

enum {
    PAGE_SIZE = 4096,
    MAX_VOTERS = 512,
    MAX_CANDIDATES = 64,
    MAX_RUNS = 64, /* appended to one log, each with its own load address */
};

typedef struct {
    const cv_symbols *symbols;
    const cv_symbol *list;
    size_t symbol_count;
    cv_log_address *addresses;
    size_t count;
} matching;

typedef struct {
    uint64_t bias;
    size_t hits, misses; /* functions within the code that are, and are not, at a symbol's start */
    size_t callers;
    bool has_main;
} fit;

static bool is_in_code(const matching *m, uint64_t address)
{
    return address >= m->list[0].start && address < m->list[m->symbol_count - 1].end;
}

/* A return address lies just past its call, which may be the function's last instruction. */
static const cv_symbol *find_holder(const matching *m, uint64_t return_address)
{
    const cv_symbol *symbol = cv_symbols_find(m->symbols, return_address - 2);
    return symbol ? cv_symbols_whole(m->symbols, symbol) : NULL;
}

static bool is_open(const cv_log_address *address)
{
    return address->is_function && !address->function;
}

static fit measure_fit(const matching *m, uint64_t bias)
{
    fit result = {.bias = bias};
    for (const cv_log_address *a = m->addresses; a < m->addresses + m->count; a++) {
        if (!is_in_code(m, a->value - bias))
            continue;
        result.callers += a->is_caller && find_holder(m, a->value - bias);
        if (is_open(a)) {
            const cv_symbol *symbol = cv_trace_function_at(m->symbols, a->value - bias);
            result.hits += symbol != NULL;
            result.misses += symbol == NULL;
            result.has_main |= symbol && strcmp(symbol->name, "main") == 0;
        }
    }
    return result;
}

static int compare_fits(const fit *a, const fit *b)
{
    if (a->hits != b->hits)
        return a->hits > b->hits ? 1 : -1;
    if (a->has_main != b->has_main)
        return a->has_main ? 1 : -1;
    return (a->callers > b->callers) - (a->callers < b->callers);
}

static int compare_numbers(const void *left, const void *right)
{
    uint64_t a = *(const uint64_t *)left, b = *(const uint64_t *)right;
    return (a > b) - (a < b);
}

/* In order, so that equal votes stand together. */
static GArray *collect_votes(const matching *m)
{
    GArray *votes = g_array_new(false, false, sizeof(uint64_t));
    size_t voters = 0;
    for (size_t i = 0; i < m->count && voters < MAX_VOTERS; i++) {
        if (!is_open(&m->addresses[i]))
            continue;
        voters++;
        for (const cv_symbol *symbol = m->list; symbol < m->list + m->symbol_count; symbol++) {
            uint64_t bias = m->addresses[i].value - symbol->start;
            /* The lowest bit may mark Thumb code; the check that follows decides. */
            if (bias % PAGE_SIZE <= 1 && m->addresses[i].value >= symbol->start) {
                bias -= bias % PAGE_SIZE;
                g_array_append_val(votes, bias);
            }
        }
    }
    g_array_sort(votes, compare_numbers);
    return votes;
}

static size_t run_length(const GArray *votes, size_t start)
{
    const uint64_t *biases = (const void *)votes->data;
    size_t end = start;
    while (end < votes->len && biases[end] == biases[start])
        end++;
    return end - start;
}

/* Two runs of a program fit equally well, but each with its own addresses. */
static bool overlap(const matching *m, uint64_t bias, uint64_t other)
{
    return MAX(bias, other) - MIN(bias, other) <
           m->list[m->symbol_count - 1].end - m->list[0].start;
}

/* The best fit for the functions that have no symbol yet. */
static fit find_best_fit(const matching *m, bool *ambiguous)
{
    g_autoptr(GArray) votes = collect_votes(m);
    size_t most = 0, candidates = 0;
    for (size_t i = 0, length; i < votes->len; i += length) {
        length = run_length(votes, i);
        most = MAX(most, length);
    }
    fit best = {0};
    *ambiguous = false;
    for (size_t i = 0, length; i < votes->len; i += length) {
        length = run_length(votes, i);
        if (2 * length <= most)
            continue;
        if (++candidates > MAX_CANDIDATES + MAX_RUNS) {
            *ambiguous = true;
            break;
        }
        fit tried = measure_fit(m, g_array_index(votes, uint64_t, i));
        int order = compare_fits(&tried, &best);
        if (order > 0)
            best = tried;
        *ambiguous =
            order <= 0 && (*ambiguous || (order == 0 && overlap(m, tried.bias, best.bias)));
    }
    return best;
}

static void apply(const matching *m, uint64_t bias)
{
    for (cv_log_address *a = m->addresses; a < m->addresses + m->count; a++) {
        if (is_in_code(m, a->value - bias)) {
            a->function = cv_trace_function_at(m->symbols, a->value - bias);
            a->holder = find_holder(m, a->value - bias);
        }
    }
}

static void apply_other_runs(const matching *m)
{
    for (int run = 1; run < MAX_RUNS; run++) {
        bool ambiguous;
        fit next = find_best_fit(m, &ambiguous);
        /* Less could be a library's functions, matching by chance. */
        if (ambiguous || next.misses > 0 || next.hits < 2 || (!next.has_main && next.hits < 4))
            return;
        apply(m, next.bias);
    }
}

static void warn_of_unnamed(const matching *m, cv_profile *profile, size_t misses)
{
    const char *path = cv_symbols_executable(m->symbols)->path;
    size_t unnamed = 0;
    for (size_t i = 0; i < m->count; i++)
        unnamed += is_open(&m->addresses[i]);
    if (misses > 0)
        cv_profile_warn(profile, "executable-mismatch",
                        "%zu of the log's addresses are not where a function of %s starts, so "
                        "other names may be wrong too; use the very build that wrote the log",
                        misses, path);
    if (unnamed > misses)
        cv_profile_warn(profile, "unknown-addresses",
                        "%zu of the log's functions lie outside %s and are shown as addresses; "
                        "use callviz run to name functions in shared libraries",
                        unnamed - misses, path);
}

bool cv_log_addresses_resolve(cv_reading *reading, cv_log_address *addresses, size_t count,
                              GError **error)
{
    matching m = {.symbols = reading->options.symbols, .addresses = addresses, .count = count};
    m.list = cv_symbols_list(m.symbols, &m.symbol_count);
    const cv_executable *executable = cv_symbols_executable(m.symbols);
    bool ambiguous = false;
    fit best = {0};
    if (m.symbol_count > 0)
        best =
            executable->position_independent ? find_best_fit(&m, &ambiguous) : measure_fit(&m, 0);
    if (best.hits <= best.misses && executable->stripped)
        return cv_input_fail(reading->input, error,
                             "%s is stripped, so the log's addresses cannot be named; use a copy "
                             "that is not",
                             executable->path);
    if (best.hits <= best.misses)
        return cv_input_fail(reading->input, error,
                             "the log's addresses do not match the functions of %s; use the very "
                             "build that wrote the log",
                             executable->path);
    if (ambiguous)
        return cv_input_fail(reading->input, error,
                             "the log has too few functions to tell where %s was loaded; link it "
                             "with -no-pie and run it again",
                             executable->path);
    apply(&m, best.bias);
    if (executable->position_independent)
        apply_other_runs(&m);
    warn_of_unnamed(&m, reading->profile, best.misses);
    return true;
}
