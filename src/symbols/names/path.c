/* Reads a name that is a path, such as `int a::b<c>::f(d) const` or `a/b.(*c).f`, in one pass. */
#include "callviz/input.h"
#include "callviz/names.h"
#include "parse.h"

typedef struct {
    cv_parsed_name *parsed;
    const char *start, *at, *end;
    cv_text class_address;
    bool dotted;          /* '.' and '/' separate parts, as in Go and Java */
    bool had_return_type; /* or what looked like one */
    bool returns_pointer; /* the rest of a function-pointer return type follows the parameters */
    bool resumed;         /* after brackets that did not close */
    bool done;
} path_scan;

static cv_text rest(const path_scan *scan)
{
    return cv_text_between(scan->at, scan->end);
}

static bool take(path_scan *scan, const char *text)
{
    bool found = cv_name_starts(rest(scan), text);
    if (found)
        scan->at += strlen(text);
    return found;
}

static cv_text take_word(path_scan *scan)
{
    const char *start = scan->at;
    while (scan->at < scan->end && cv_name_is_word_byte(*scan->at))
        scan->at++;
    return cv_text_between(start, scan->at);
}

/* Steps over a pair of brackets, and returns what they hold. */
static cv_text take_group(path_scan *scan)
{
    const char *close = cv_name_closing_bracket(scan->at, scan->end);
    cv_text inside = cv_text_between(scan->at + 1, close);
    scan->at = close < scan->end ? close + 1 : close;
    return inside;
}

static void append(path_scan *scan, const char *text)
{
    cv_name_append(scan->parsed, cv_text_of(text));
}

static void copy_group(path_scan *scan)
{
    const char *start = scan->at;
    take_group(scan);
    cv_name_append(scan->parsed, cv_text_between(start, scan->at));
}

static void append_brief(path_scan *scan, cv_text types)
{
    g_autoptr(GString) brief = g_string_new(NULL);
    cv_name_append_brief(brief, types, false);
    append(scan, brief->str);
}

static cv_text current_text(const path_scan *scan)
{
    return cv_name_part_text(scan->parsed, cv_name_last_part(scan->parsed));
}

/* The part before the current one, or no text. */
static cv_text enclosing_text(const path_scan *scan)
{
    size_t count = scan->parsed->parts->len;
    return count < 2 ? CV_NO_TEXT
                     : cv_name_part_text(scan->parsed, cv_name_part_at(scan->parsed, count - 2));
}

/* Takes back the last separator, and makes the part before it current again. */
static void rejoin(path_scan *scan)
{
    g_array_set_size(scan->parsed->parts, scan->parsed->parts->len - 1);
    const cv_name_part *part = cv_name_last_part(scan->parsed);
    g_string_truncate(scan->parsed->text, part->start + part->length);
}

static bool is_inline_namespace(const path_scan *scan, cv_text word)
{
    static const char *const known[] = {"__cxx#", "__#", "__ndk#", "__n#", "_V#",
                                        "__Cr",   "__u", "lts_#",  NULL};
    static const char *const versions[] = {"v#", NULL};
    if (scan->parsed->parts->len < 2)
        return false;
    return cv_name_among(word, known) || cv_name_starts(word, "json_abi") ||
           (cv_name_among(word, versions) &&
            cv_name_equal(enclosing_text(scan), cv_text_of("fmt")));
}

/* `operator new[]`, `operator"" _km`, or a conversion such as `operator std::vector<int>`. */
static void read_worded_operator(path_scan *scan)
{
    const char *start = scan->at;
    while (scan->at < scan->end && *scan->at != '(') {
        if (*scan->at == '<')
            take_group(scan);
        else
            scan->at++;
        if (cv_name_starts(rest(scan), "(*)(")) {
            take_group(scan);
            take_group(scan);
        }
    }
    append_brief(scan, cv_text_between(start, scan->at));
}

static void read_operator(path_scan *scan)
{
    static const char *const clang_lambdas[] = {"$_#", NULL};
    cv_text owner = enclosing_text(scan);
    bool in_lambda = cv_name_starts(owner, "{lambda") || cv_name_among(owner, clang_lambdas);
    if (in_lambda && take(scan, "()")) {
        rejoin(scan);
        return;
    }
    append(scan, "operator");
    cv_text symbol = {scan->at, cv_name_operator_length(rest(scan))};
    if (symbol.length == 0) {
        if (scan->at < scan->end && (*scan->at == ' ' || *scan->at == '"'))
            read_worded_operator(scan);
        return;
    }
    /* LLVM writes `operator< <T>` as `operator<<T>`. */
    if (cv_name_starts(symbol, "<<") && rest(scan).length > 2 && cv_name_is_word_byte(scan->at[2]))
        symbol.length = 1;
    cv_name_append(scan->parsed, symbol);
    scan->at += symbol.length;
    if (cv_name_starts(rest(scan), " <"))
        scan->at++;
}

static void read_word(path_scan *scan)
{
    bool starts_part = current_text(scan).length == 0;
    cv_text word = take_word(scan);
    if (starts_part && !scan->dotted && cv_name_equal(word, cv_text_of("operator"))) {
        read_operator(scan);
    } else if (cv_name_equal(word, cv_text_of("decltype")) &&
               (take(scan, " (") || take(scan, "("))) {
        scan->at--;
        take_group(scan);
        cv_name_append(scan->parsed, word);
    } else if (!(starts_part && is_inline_namespace(scan, word) && take(scan, "::"))) {
        cv_name_append(scan->parsed, word);
    }
}

/* The first `word` in `text` that is outside all brackets, or NULL. */
static const char *find_outside_brackets(cv_text text, const char *word)
{
    path_scan scan = {.at = text.start, .end = text.start + text.length};
    while (scan.at < scan.end) {
        if (cv_name_starts(rest(&scan), word))
            return scan.at;
        if (strchr("<([{", *scan.at))
            take_group(&scan);
        else
            scan.at++;
    }
    return NULL;
}

/* Rust's `<Type as Trait>`, `<impl Trait for Type>`, `<impl Type>` and `<Type>`. */
static void read_implementation(path_scan *scan)
{
    cv_text inside = take_group(scan);
    const char *start = inside.start, *end = inside.start + inside.length;
    bool is_impl = cv_name_starts(inside, "impl ");
    if (is_impl)
        start += strlen("impl ");
    const char *link = is_impl ? " for " : " as ";
    const char *split = find_outside_brackets(cv_text_between(start, end), link);
    if (split) {
        cv_text left = cv_text_between(start, split);
        cv_text right = cv_text_between(split + strlen(link), end);
        append(scan, "<");
        append_brief(scan, is_impl ? right : left);
        append(scan, " as ");
        append_brief(scan, is_impl ? left : right);
        append(scan, ">");
    } else {
        append_brief(scan, cv_text_between(start, end));
    }
    cv_name_last_part(scan->parsed)->arguments = inside;
}

static void read_template_arguments(path_scan *scan)
{
    cv_text inside = take_group(scan);
    cv_name_last_part(scan->parsed)->arguments = inside;
    /* In `enable_if<a::b<(1)>::type f()`, a less-than sign passes for a bracket. Trying only once
     * keeps the time linear. */
    if (inside.start + inside.length == scan->end && !scan->resumed) {
        const char *type = memmem(inside.start, inside.length, ">::type ", strlen(">::type "));
        scan->at = type ? type + 1 : scan->end;
        scan->resumed = true;
    }
}

static void read_angles(path_scan *scan)
{
    if (current_text(scan).length > 0) {
        read_template_arguments(scan);
    } else if (cv_name_starts(rest(scan), "<lambda(") || cv_name_starts(rest(scan), "<lambda_")) {
        cv_name_last_part(scan->parsed)->arguments = take_group(scan);
        append(scan, "{lambda}");
    } else if (scan->dotted || cv_name_starts(rest(scan), "<init>") ||
               cv_name_starts(rest(scan), "<clinit>")) {
        copy_group(scan);
    } else if (scan->parsed->parts->len == 1 || scan->at[-1] != ':' ||
               cv_name_starts(rest(scan), "<impl ")) {
        read_implementation(scan);
    } else {
        rejoin(scan); /* Rust's `f::<T>` */
    }
}

static void read_braces(path_scan *scan)
{
    if (take(scan, "{{closure}}")) {
        append(scan, "{closure}");
    } else if (cv_name_starts(rest(scan), "{lambda")) {
        const char *start = scan->at;
        take_group(scan);
        append_brief(scan, cv_text_between(start, scan->at));
    } else {
        copy_group(scan);
    }
}

static void read_parameters(path_scan *scan)
{
    cv_name_part *part = cv_name_last_part(scan->parsed);
    part->parameters = take_group(scan);
    const char *start = scan->at;
    while (take(scan, " const") || take(scan, "const") || take(scan, " volatile") ||
           take(scan, " &&") || take(scan, " &") || take(scan, " noexcept"))
        continue;
    part->qualifiers = cv_text_between(start, scan->at);
    scan->done = !cv_name_starts(rest(scan), "::");
}

/* Go's `(*T)` and `(*T[int])`. */
static void read_receiver(path_scan *scan)
{
    cv_text inside = take_group(scan);
    const char *arguments = memchr(inside.start, '[', inside.length);
    append(scan, "(");
    cv_name_append(scan->parsed, arguments ? cv_text_between(inside.start, arguments) : inside);
    append(scan, ")");
}

static void read_parentheses(path_scan *scan)
{
    if (current_text(scan).length > 0)
        read_parameters(scan);
    else if (scan->dotted)
        read_receiver(scan);
    else
        copy_group(scan);
}

/* Drops ABI tags, Go's type arguments and the hash in Rust's `crate[1a2b]::`. */
static void read_square_brackets(path_scan *scan)
{
    path_scan after = *scan;
    cv_text inside = take_group(&after);
    bool attached = current_text(scan).length > 0 && g_ascii_isalnum(scan->at[-1]);
    if (attached && !cv_name_starts(inside, "abi:") &&
        (scan->dotted || cv_name_starts(rest(&after), "::")))
        cv_name_last_part(scan->parsed)->arguments = inside;
    else if (!cv_name_starts(inside, "abi:"))
        cv_name_append(scan->parsed, cv_text_between(scan->at, after.at));
    scan->at = after.at;
}

/* Steps over the `(*`, `(&` or `(Class::*` that puts a name inside its own return type. */
static bool take_declarator(path_scan *scan)
{
    path_scan ahead = *scan;
    if (!take(&ahead, "("))
        return false;
    while (take_word(&ahead).length > 0) {
        if (cv_name_starts(rest(&ahead), "<"))
            take_group(&ahead);
        if (!take(&ahead, "::"))
            return false;
    }
    if (!take(&ahead, "*") && !take(&ahead, "&"))
        return false;
    scan->at = ahead.at;
    scan->returns_pointer = true;
    return true;
}

/* What came before a space was a return type, unless a remark in brackets follows. */
static void read_space(path_scan *scan)
{
    const char *space = scan->at++;
    while (take_declarator(scan) || take(scan, "*") || take(scan, "&"))
        continue;
    if (scan->at == scan->end ||
        (strchr("([<", *scan->at) && !cv_name_starts(rest(scan), "(anonymous namespace)"))) {
        scan->at = space;
        scan->done = true;
        return;
    }
    cv_name_clear(scan->parsed);
    scan->had_return_type = true;
}

/* Go's closures, `f.func1.2`, mean nothing without their function's name. */
static bool continues_dotted_part(const path_scan *scan)
{
    static const char *const words[] = {"#",    "func#",   "gowrap#", "deferwrap#",
                                        "abi#", "_omp_fn", NULL};
    path_scan ahead = *scan;
    return take(&ahead, ".") && cv_name_among(take_word(&ahead), words);
}

static bool take_separator(path_scan *scan)
{
    static const struct {
        const char *written, *shown;
        bool dotted;
    } separators[] = {
        {";::", ".", true},  {":::", ".", true},  {":.", ".", true}, {";.", ".", true},
        {";", ".", true},    {".", ".", true},    {"/", "/", true},  {"::", "::", false},
        {"->", "->", false}, {"\\", "\\", false},
    };
    if (current_text(scan).length == 0 || continues_dotted_part(scan))
        return false;
    for (size_t i = 0; i < G_N_ELEMENTS(separators); i++) {
        if ((scan->dotted || !separators[i].dotted) && take(scan, separators[i].written)) {
            cv_name_separate(scan->parsed, separators[i].shown);
            return true;
        }
    }
    return false;
}

/* Microsoft's "`vector deleting destructor'". */
static void read_quoted(path_scan *scan)
{
    const char *start = scan->at;
    while (scan->at < scan->end && *scan->at++ != '\'')
        continue;
    cv_name_append(scan->parsed, cv_text_between(start, scan->at));
}

/* Ruby's `Array#<<`, `Dir.[]` and `Set::<=`, where brackets need not pair up. */
static bool take_operator_method(path_scan *scan)
{
    if (scan->at == scan->start || !strchr("#.:", scan->at[-1]))
        return false;
    const char *end = scan->at;
    while (end < scan->end && end - scan->at < 3 && strchr("+-*/%&|^~!=<>[]@`", *end))
        end++;
    if (end == scan->at || (end < scan->end && *end != ' '))
        return false;
    cv_name_append(scan->parsed, cv_text_between(scan->at, end));
    scan->at = end;
    return true;
}

static void read_piece(path_scan *scan)
{
    if (scan->class_address.length && scan->at == scan->class_address.start) {
        scan->at += scan->class_address.length;
    } else if (cv_name_is_word_byte(*scan->at)) {
        read_word(scan);
    } else if (take_operator_method(scan) || take(scan, "(anonymous namespace)::") ||
               take(scan, "`anonymous namespace'::") || take(scan, "{anonymous}::") ||
               take_separator(scan)) {
        return;
    } else if (take(scan, "'lambda")) {
        append(scan, "{lambda");
        cv_name_append(scan->parsed, take_word(scan));
        append(scan, "}");
        take(scan, "'");
    } else if (*scan->at == '`') {
        read_quoted(scan);
    } else if (*scan->at == '<') {
        read_angles(scan);
    } else if (*scan->at == '{') {
        read_braces(scan);
    } else if (*scan->at == '(') {
        read_parentheses(scan);
    } else if (*scan->at == '[') {
        read_square_brackets(scan);
    } else if (*scan->at == ' ') {
        read_space(scan);
    } else {
        cv_name_append(scan->parsed, (cv_text){scan->at++, 1});
    }
}

static bool holds(cv_text text, const char *piece)
{
    return memmem(text.start, text.length, piece, strlen(piece)) != NULL;
}

/* Whether the path turned out to be a file's, as `libc.so.6` and `/srv/index.php` are. */
static bool names_a_file(const path_scan *scan)
{
    static const char *const extensions[] = {"so", "dll", "exe", "dylib", "sys", "c",   "cc", "cpp",
                                             "py", "js",  "rb",  "php",   "lua", "jar", NULL};
    cv_text base = current_text(scan);
    if (!scan->dotted || scan->parsed->parts->len < 2)
        return false;
    path_scan ahead = {.at = base.start, .end = base.start + base.length};
    return base.start[-1] == '/' || cv_name_among(take_word(&ahead), extensions);
}

static bool is_dotted(cv_text name)
{
    if (holds(name, ";::") || holds(name, ":::"))
        return true;
    bool is_assembly = cv_name_starts(name, ".") || cv_name_starts(name, "__x86.");
    if (is_assembly || holds(name, "::") || holds(name, "->"))
        return false;
    return find_outside_brackets(name, ".") || find_outside_brackets(name, ";");
}

cv_text cv_find_class_address(cv_text name)
{
    const char *mark = memchr(name.start, '$', name.length);
    if (!mark ||
        !((mark = cv_text_find(name, "$$Lambda")) || (mark = cv_text_find(name, "LambdaForm$"))))
        return CV_NO_TEXT;
    path_scan scan = {.at = mark, .end = name.start + name.length};
    take_word(&scan);
    const char *start = scan.at;
    /* Its spelling varies with the JVM and the profiler, but no method starts with a digit. */
    while (scan.end - scan.at > 1 && strchr("/.+", scan.at[0]) && g_ascii_isdigit(scan.at[1])) {
        scan.at++;
        take_word(&scan);
    }
    return cv_text_between(start, scan.at);
}

bool cv_name_read_path(cv_parsed_name *parsed, cv_text name)
{
    path_scan scan = {parsed,
                      name.start,
                      name.start,
                      name.start + name.length,
                      .class_address = cv_find_class_address(name),
                      .dotted = is_dotted(name)};
    if (scan.dotted && holds(name, ";"))
        take(&scan, "L");
    while (scan.at < scan.end && !scan.done)
        read_piece(&scan);

    const cv_name_part *last = cv_name_last_part(parsed);
    bool is_prose = scan.had_return_type && !last->parameters.start && !last->arguments.start;
    if (last->length == 0 || is_prose || names_a_file(&scan))
        return false;
    bool is_descriptor = scan.dotted && scan.at < scan.end && *scan.at != ' ';
    if (!scan.returns_pointer && !is_descriptor && !cv_name_starts(rest(&scan), " [with "))
        cv_name_append(parsed, rest(&scan));
    return true;
}
