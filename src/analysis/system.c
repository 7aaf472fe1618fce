/* Telling the system's code from the user's: by module, then by source path, then by name. */
#include "analysis/fold.h"
#include "callviz/names.h"

static const char system_module[] =
    "(^|[/\\\\])("
    "(lib(c|m|pthread|dl|stdc\\+\\+|c\\+\\+(abi)?|gcc_s|gfortran|quadmath|gomp|i?omp5?|"
    "jvm|jli|java|jimage|nio|std-[0-9a-f]+)(-[0-9.]+)?|"
    "ld(64|-(linux|musl|elf)[\\w.-]*|-[0-9.]+)?|linux-(vdso|gate))\\.so(\\.[0-9]+)*|"
    /* Without a version, these are as likely to be the user's own. */
    "lib(mvec|rt|util|resolv|nss_\\w+|atomic)(-[0-9.]+\\.so|\\.so(\\.[0-9]+)+)|"
    "\\[?(vdso|vsyscall)\\]?|dyld|lib(System\\.B|system_\\w+|dyld|c\\+\\+(abi|\\.1)?)\\.dylib|"
    "(?i:ntdll|kernel32|kernelbase|msvc(rt|[pr][0-9]+)|ucrtbase|vcruntime\\w+)(?i:\\.dll)?"
    ")( \\(deleted\\))?$";
static const char c_library_module[] = "(^|/)(libc[.-]|ld-musl|libsystem_c)";

/* Code from these is compiled into the user's, and callgrind may name one as a function's file. */
static const char system_header[] =
    "/include/c\\+\\+/|/lib(64)?/(gcc|clang|llvm[^/]*)/.*/include/|"
    "/usr/include/(([\\w-]+-linux-\\w+/)?(bits|sys|c\\+\\+)/|[^/]+$)";
static const char system_source[] =
    "^/rustc/[0-9a-f]+/|/rustlib/src/|^/rust/deps/|^library/(std|core|alloc)/|"
    "/libstdc\\+\\+-v3/|/(libgcc|libgfortran|libgomp)/|/glibc-[\\w.]+/|\\.\\./sysdeps/|"
    "(^|/src/)(runtime|internal|math|crypto|hash|sync|syscall)/[\\w/]+\\.s$|"
    "^(?!.*-packages[/\\\\]).*(/lib/python[0-9.]+t?/|\\\\Python[0-9]*\\\\[Ll]ib\\\\)|"
    "^(json|re|asyncio|collections|logging|importlib|concurrent|multiprocessing|email|http|urllib|"
    "xml|unittest|encodings|threading|runpy|copy|pickle|argparse|subprocess)(/[\\w/]+)?\\.py$|"
    "^<frozen |^~$|^node:|^native ";

/* Matched against short names. */
static const char system_scope[] =
    "^(\\w+[!`])?(std::|__gnu_\\w+::|__cxxabiv1::|operator (new|delete)|"
    "core::(alloc|array|cell|char|clone|cmp|convert|fmt|f32|f64|hash|hint|intrinsics|iter|mem|num|"
    "ops|option|panic|panicking|ptr|result|slice|str|sync|time|unicode)::|"
    "alloc::(alloc|borrow|boxed|collections|fmt|raw_vec|rc|slice|str|string|sync|vec)::|"
    "L?(java|javax|jdk|sun)[./]|"
    "(runtime|internal|sync|syscall|reflect|fmt|strings|strconv|bytes|bufio|sort|slices|maps|"
    "regexp|unicode|encoding|compress|container|crypto|hash|math|net|os|io|time|testing)"
    "(/[a-z0-9/]+)?\\.(?!isra|part|constprop|cold|lto_priv|llvm|localalias|_omp_fn)[(\\w])";

/* Prefixes that only the runtimes use. */
static const char *const reserved_prefixes[] = {
    "__GI_",        "__libc_",        "_IO_",           "_int_",
    "_dl_",         "__cxa_",         "__gxx_",         "_Unwind",
    "__gthread",    "__dynamic_cast", "_gfortran",      "GOMP_",
    "gomp_",        "__kmp",          "__rust_",        "__rdl_",
    "__rustc::",    "__mpn_",         "__printf_",      "__pthread",
    "___pthread",   "__lll_",         "__tls_get_addr", "malloc_consolidate",
    "unlink_chunk", "sysmalloc",      "msort_with_tmp", "execute_native_thread_routine"};

typedef enum { UNSEEN, OTHER_PATH, SYSTEM_PATH, HEADER_PATH, C_LIBRARY_PATH } path_kind;

typedef struct {
    const cv_graph *graph;
    cv_pattern *modules, *c_library, *headers, *sources, *scopes;
    GHashTable *module_kinds, *file_kinds; /* by the address of an interned path */
    bool has_c_library;                    /* as a module of its own */
} classifier;

/* Compiled at first need: many profiles have no modules, or no files. */
static bool matches(cv_pattern **pattern, const char *expression, const char *text)
{
    if (!*pattern)
        *pattern = cv_pattern_create("", expression, NULL);
    return cv_pattern_matches(*pattern, text);
}

static path_kind kind_of_module(classifier *c, const char *module)
{
    path_kind kind = GPOINTER_TO_UINT(g_hash_table_lookup(c->module_kinds, module));
    if (kind == UNSEEN) {
        kind = !matches(&c->modules, system_module, module)       ? OTHER_PATH
               : matches(&c->c_library, c_library_module, module) ? C_LIBRARY_PATH
                                                                  : SYSTEM_PATH;
        g_hash_table_insert(c->module_kinds, (void *)module, GUINT_TO_POINTER(kind));
    }
    return kind;
}

static path_kind kind_of_file(classifier *c, const char *file)
{
    path_kind kind = GPOINTER_TO_UINT(g_hash_table_lookup(c->file_kinds, file));
    if (kind == UNSEEN) {
        kind = matches(&c->sources, system_source, file)   ? SYSTEM_PATH
               : matches(&c->headers, system_header, file) ? HEADER_PATH
                                                           : OTHER_PATH;
        g_hash_table_insert(c->file_kinds, (void *)file, GUINT_TO_POINTER(kind));
    }
    return kind;
}

static bool has_reserved_prefix(const char *name)
{
#pragma GCC unroll 32 /* which makes constants of the first letters */
    for (size_t i = 0; i < G_N_ELEMENTS(reserved_prefixes); i++)
        if (name[0] == reserved_prefixes[i][0] && g_str_has_prefix(name, reserved_prefixes[i]))
            return true;
    return false;
}

/* A quick refusal of most C++ names. */
static bool may_be_system_scope(const char *name)
{
    size_t length = strcspn(name, ":./ !`");
    return name[length] != ':' || name[0] == '_' || g_str_has_prefix(name, "std:") ||
           g_str_has_prefix(name, "core:") || g_str_has_prefix(name, "alloc:");
}

/* Shortening is slow, and is needed only where a return type may come first. */
static bool has_system_scope(classifier *c, const char *name)
{
    size_t word = strcspn(name, " <(");
    if (!strpbrk(name, ":. /"))
        return false;
    if (name[word] != ' ' && name[word] != '<' && !g_str_has_prefix(name, "decltype"))
        return may_be_system_scope(name) && matches(&c->scopes, system_scope, name);
    if (!strstr(name, "std::") && !strstr(name, "__") && !strstr(name, "operator ") &&
        !strstr(name, "core::") && !strstr(name, "alloc::") && !strchr(name, '.'))
        return false;
    g_autofree char *short_name = cv_short_name_text(name);
    return may_be_system_scope(short_name) && matches(&c->scopes, system_scope, short_name);
}

static cv_code_kind classify(classifier *c, const cv_function *function)
{
    const char *name = function->name, *file = function->file;
    /* The usual case in gprof's data, which can have many functions. */
    if (!file && !function->flags && g_ascii_isalpha(*name) && c->graph->estimated &&
        !strpbrk(name, ":. /@") && (!function->module || c->graph->profile->format.has_one_module))
        return cv_libc_function_named(name).name || has_reserved_prefix(name) ? CV_LIBRARY_CODE
                                                                              : CV_OWN_CODE;
    /* Saved groups were folded, or not, when they were made. */
    if (function->flags & CV_FUNCTION_GROUP)
        return CV_OWN_CODE;
    if ((function->flags & CV_FUNCTION_KERNEL) || g_str_has_suffix(name, "@plt") ||
        (function->module && kind_of_module(c, function->module) != OTHER_PATH))
        return CV_LIBRARY_CODE;
    if (cv_after_activity(function))
        return CV_OWN_CODE;
    if (cv_is_nameless(name))
        return function->module && function->module[0] != '[' ? CV_OWN_CODE : CV_UNKNOWN_CODE;
    path_kind kind = file ? kind_of_file(c, file) : UNSEEN;
    bool is_library = false;
    if (kind == SYSTEM_PATH)
        is_library = true;
    else if (kind == HEADER_PATH)
        is_library =
            name[0] == '_' || cv_libc_function_named(name).name || has_system_scope(c, name);
    else if (!file || !strpbrk(file, "/\\") || g_str_has_suffix(file, ".go") ||
             g_str_has_suffix(file, ".java"))
        is_library =
            has_reserved_prefix(name) || cv_is_start_up(name) || has_system_scope(c, name) ||
            (!file && !(function->module && c->has_c_library) && cv_libc_function_named(name).name);
    return is_library ? CV_LIBRARY_CODE : CV_OWN_CODE;
}

/* A program's own function may have such a name, but only the library's has no calls counted. */
static bool never_calls_back(const cv_graph *graph, cv_id f)
{
    cv_libc_function known = cv_libc_function_named(cv_graph_function(graph, f)->name);
    return known.name && !known.calls_back && graph->nodes[f].calls == CV_UNKNOWN;
}

/* Where names are all there is: what only malloc and its like lead to is the library's too. */
static void add_internals(const classifier *c, cv_code_kind *kinds)
{
    const cv_graph *graph = c->graph;
    g_autofree bool *is_closed = g_new0(bool, graph->node_count);
    g_autofree bool *is_seen = g_new0(bool, graph->node_count);
    for (uint32_t i = 0; i < graph->function_count; i++) {
        cv_id f = graph->order[i];
        const cv_function *function = cv_graph_function(graph, f);
        uint32_t callers = 0, closed_callers = 0;
        for (uint32_t in = graph->first_in[f]; in < graph->first_in[f + 1]; in++) {
            cv_id caller = graph->edges[graph->in_edges[in]].caller;
            callers += is_seen[caller];
            closed_callers += is_closed[caller];
        }
        bool is_placed = function->file || (function->module && c->has_c_library);
        if (callers && closed_callers == callers && (!is_placed || kinds[f] == CV_LIBRARY_CODE)) {
            kinds[f] = CV_LIBRARY_CODE;
            is_closed[f] = true;
        } else if (kinds[f] == CV_LIBRARY_CODE) {
            is_closed[f] = closed_callers > 0 || never_calls_back(graph, f);
        }
        is_seen[f] = true;
    }
}

void cv_graph_find_system_code(const cv_graph *graph, cv_code_kind *kinds)
{
    g_autoptr(GHashTable) module_kinds = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) file_kinds = g_hash_table_new(NULL, NULL);
    classifier c = {.graph = graph, .module_kinds = module_kinds, .file_kinds = file_kinds};
    for (cv_id f = 0; f < graph->node_count && !c.has_c_library; f++) {
        const char *module = graph->nodes[f].present ? cv_graph_function(graph, f)->module : NULL;
        c.has_c_library = module && kind_of_module(&c, module) == C_LIBRARY_PATH;
    }
    bool any = false;
    for (cv_id f = 0; f < graph->node_count; f++) {
        if (!graph->nodes[f].present)
            continue;
        kinds[f] = classify(&c, cv_graph_function(graph, f));
        any |= kinds[f] == CV_LIBRARY_CODE;
    }
    if (any)
        add_internals(&c, kinds);
    cv_pattern *patterns[] = {c.modules, c.c_library, c.headers, c.sources, c.scopes};
    for (size_t i = 0; i < G_N_ELEMENTS(patterns); i++)
        cv_pattern_destroy(patterns[i]);
}
