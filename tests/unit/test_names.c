#include "callviz/names.h"
#include "runner.h"

#include <stdlib.h>

/* A name, and its short form with a '|' between scope and base. */
static const char *const shortened[][2] = {
    /* C, and what is not a function's name */
    {"main", "|main"},
    {"", "|"},
    {"operator", "|operator"},
    {"operator_add", "|operator_add"},
    {"[unknown]", "|[unknown]"},
    {"[libc.so.6]", "|[libc.so.6]"},
    {"(below main)", "|(below main)"},
    {"<spontaneous>", "|<spontaneous>"},
    {"caller unknown", "|caller unknown"},
    {"GET /api/v1.0/users", "|GET /api/v1.0/users"},
    {"libc.so.6", "|libc.so.6"},
    {"libfoo.so+0x1234", "|libfoo.so+0x1234"},
    {"/srv/www/index.php", "|/srv/www/index.php"},
    {"spin (demo.c:7)", "|spin (demo.c:7)"},
    {"vfs_write_[k]", "|vfs_write_[k]"},
    {"memcpy@@GLIBC_2.14", "|memcpy"},
    {"memcpy@GLIBC_2.2.5", "|memcpy"},
    {"memcpy@plt", "|memcpy@plt"},
    {"eval.isra.0", "|eval"},
    {"eval.constprop.0.isra.0.cold", "|eval"},
    {"helper.1234", "|helper.1234"},
    {"main._omp_fn.0", "|main._omp_fn.0"},
    {".plt.sec", "|.plt.sec"},
    {"__x86.get_pc_thunk.bx", "|__x86.get_pc_thunk.bx"},
    {"__23-[View draw]_block_invoke", "|__23-[View draw]_block_invoke"},

    /* C++ */
    {"f(int, char const*)", "|f"},
    {"std::vector<int, std::allocator<int> >::size() const", "std::vector::|size"},
    {"unsigned long const& std::max<unsigned long>(unsigned long const&)", "std::|max"},
    {"char *ns::f(int)", "ns::|f"},
    {"void std::sort<int*>", "std::|sort"},
    {"A::~A()", "A::|~A"},
    {"A::get() const &&", "A::|get"},
    {"g(int) [clone .isra.0] [clone .cold]", "|g"},
    {"A::f(int)@plt", "A::|f@plt"},
    {"A::name[abi:cxx11]() const", "A::|name"},
    {"std::__cxx11::basic_string<char>::size()", "std::basic_string::|size"},
    {"std::__1::vector<int>::clear[abi:v160006]()", "std::vector::|clear"},
    {"std::chrono::_V2::steady_clock::now()", "std::chrono::steady_clock::|now"},
    {"nlohmann::json_abi_v3_11_2::detail::lexer<int>::get()", "nlohmann::detail::lexer::|get"},
    {"fmt::v9::vformat(int)", "fmt::|vformat"},
    {"api::v2::get()", "api::v2::|get"},
    {"(anonymous namespace)::Parser::next()", "Parser::|next"},
    {"int (anonymous namespace)::f<(anonymous namespace)::T>(int)", "|f"},
    {"bool operator< <int>(A<int> const&, A<int> const&)", "|operator<"},
    {"bool operator<<int>(A<int>)", "|operator<"},
    {"std::ostream& std::operator<< <char>(std::ostream&, char)", "std::|operator<<"},
    {"bool operator><int>(A<int>, A<int>)", "|operator>"},
    {"A::operator>>=(int)", "A::|operator>>="},
    {"A::operator<=>(A const&) const", "A::|operator<=>"},
    {"A<int>::operator->() const", "A::|operator->"},
    {"A::operator->*(int)", "A::|operator->*"},
    {"A::operator()(int) const", "A::|operator()"},
    {"A::operator()", "A::|operator()"},
    {"A::operator[](unsigned long)", "A::|operator[]"},
    {"A::operator,(int)", "A::|operator,"},
    {"operator!=(A, A)", "|operator!="},
    {"operator new[](unsigned long)", "|operator new[]"},
    {"operator delete(void*, unsigned long)@@CXXABI_1.3.9", "|operator delete"},
    {"operator\"\" _km(long double)", "|operator\"\" _km"},
    {"A::operator bool() const", "A::|operator bool"},
    {"A::operator char const*() const", "A::|operator char const*"},
    {"A::operator std::vector<int, std::allocator<int> >() const", "A::|operator vector"},
    {"A::operator void (*)(int)() const", "A::|operator void (*)(int)"},
    {"void call<&A::operator<, &A::operator-> >(int)", "|call"},
    {"main::{lambda(int, A<int>)#2}::operator()(int, A<int>) const", "main::|{lambda#2}"},
    {"auto f(int)::{lambda(auto:1)#1}::operator()<int>(int) const", "f::|{lambda#1}"},
    {"f()::{lambda()#1}::operator()() const::{lambda()#2}::_FUN()",
     "f::{lambda#1}::{lambda#2}::|_FUN"},
    {"f()::$_0::operator()() const", "f::|$_0"},
    {"f()::'lambda0'(int)::operator()(int) const", "f::|{lambda0}"},
    {"A::f(int) const::Local::g()", "A::f::Local::|g"},
    {"f()::Local make<f()::Local>()", "|make"},
    {"A::{unnamed type#1}::f()", "A::{unnamed type#1}::|f"},
    {"void (*ns::handler<int>(int))(char)", "ns::|handler"},
    {"int (&rows<3>()) [3]", "|rows"},
    {"void (A<int>::*pick<int>())(int)", "|pick"},
    {"std::function<void (int)> ns::bind<int>(int)", "ns::|bind"},
    {"decltype (({parm#1}.begin)()) std::begin<A>(A&)", "std::|begin"},
    {"decltype(auto) ns::get<0ul>(A&)", "ns::|get"},
    {"std::enable_if<(N)<(5), void>::type ns::f<3>()", "ns::|f"},
    {"std::enable_if<((N)>(5)), void>::type ns::f<7>()", "ns::|f"},
    {"std::enable_if<(N)>=(5), void>::type ns::f<7>()", "ns::|f"},
    {"std::enable_if<std::is_a<T>::value<(5), void>::type ns::f<3>()", "ns::|f"},
    {"non-virtual thunk to A::f(int)", "A::|f (thunk)"},
    {"TLS init function for ns::cache", "ns::|cache (TLS init)"},
    {"std::map<int, std::vector<in", "std::|map"},
    {"app.exe!ns::A<int>::f", "app.exe!ns::A::|f"},
    {"ntdll.dll!RtlUserThreadStart", "ntdll.dll!|RtlUserThreadStart"},
    {"libc.so.1`malloc", "libc.so.1`|malloc"},
    {"public: void __cdecl `anonymous namespace'::A::f(int)", "A::|f"},
    {"A::`scalar deleting destructor'(unsigned int)", "A::|`scalar deleting destructor'"},

    /* Rust */
    {"std::rt::lang_start::h0123456789abcdef", "std::rt::|lang_start"},
    {"app::run::{{closure}}::h0123456789abcdef.llvm.123", "app::run::|{closure}"},
    {"app[1a2b3c]::run::{closure#0}", "app::run::|{closure#0}"},
    {"<alloc::vec::Vec<T,A> as core::ops::drop::Drop>::drop", "<Vec as Drop>::|drop"},
    {"<&mut F as core::ops::FnOnce<(A,)>>::call_once", "<&mut F as FnOnce>::|call_once"},
    {"app`<a::B as c::D>::f", "app`<B as D>::|f"},
    {"<alloc::vec::Vec<u8>>::push", "Vec::|push"},
    {"core::fmt::num::<impl core::fmt::Debug for u8>::fmt", "core::fmt::num::<u8 as Debug>::|fmt"},
    {"core::slice::<impl [T]>::sort", "core::slice::[T]::|sort"},
    {"core::ptr::drop_in_place::<fn(u8) -> u8>", "core::ptr::|drop_in_place"},

    /* Go */
    {"runtime.goexit.abi0", "runtime.|goexit.abi0"},
    {"runtime.mallocgc", "runtime.|mallocgc"},
    {"encoding/json.(*decodeState).object", "encoding/json.(*decodeState).|object"},
    {"google.golang.org/grpc.Dial", "google.golang.org/grpc.|Dial"},
    {"main.main.func1.2", "main.|main.func1.2"},
    {"main.(*Tree[go.shape.int]).Add", "main.(*Tree).|Add"},
    {"slices.Sort[go.shape.[]int,go.shape.int]", "slices.|Sort"},

    /* Java */
    {"java.util.HashMap.put", "java.util.HashMap.|put"},
    {"java.lang.String.<init>", "java.lang.String.|<init>"},
    {"Ljava/util/HashMap;::put", "java/util/HashMap.|put"},
    {"Ljava/util/HashMap;put(II)Ljava/lang/Object;", "java/util/HashMap.|put"},
    {"io/netty/Recycler$Stack:.pop", "io/netty/Recycler$Stack.|pop"},
    {"int java.lang.String.indexOf(java.lang.String)", "java.lang.String.|indexOf"},
    {"Job$$Lambda$12/0x0000000800c01000.call", "Job$$Lambda$12.|call"},
    {"app/Job$$Lambda.0x00007f3c5c001a00.call", "app/Job$$Lambda.|call"},
    {"app.Job$$Lambda$3/1831932724.run", "app.Job$$Lambda$3.|run"},

    /* Ruby */
    {"Version#<=>", "|Version#<=>"},
    {"Array#<<", "|Array#<<"},
    {"Gem::Version#>", "Gem::|Version#>"},
    {"Hash#[]=", "|Hash#[]="},

    /* Python, PHP and Objective-C */
    {"decoder:332:decode", "decoder:|decode"},
    {"app:1:<module>", "app:|<module>"},
    {"~:0:<method 'append' of 'list' objects>", "|<method 'append' of 'list' objects>"},
    {"App\\Http\\Kernel->handle", "App\\Http\\Kernel->|handle"},
    {"php::strlen", "php::|strlen"},
    {"{main}", "|{main}"},
    {"require::/srv/app/boot.php", "require::|/srv/app/boot.php"},
    {"-[NSView drawRect:inContext:]", "NSView |-drawRect:inContext:"},
};

START_TEST(shortens)
{
    cv_short_name name = cv_shorten_name(shortened[_i][0]);
    g_autofree char *marked = g_strconcat(name.scope, "|", name.base, NULL);
    ck_assert_str_eq(marked, shortened[_i][1]);
    g_autofree char *joined = g_strconcat(name.scope, name.base, NULL);
    g_autofree char *text = cv_short_name_text(shortened[_i][0]);
    ck_assert_str_eq(text, joined);
    cv_short_name_finish(&name);
}
END_TEST

static const char *const stripped[][2] = {
    {"ns::A<int>::f(int) const", "ns::A::f"},
    {"A::operator()(int)", "A::operator()"},
    {"g(int) [clone .isra.0]", "g [clone .isra.0]"},
    {"f.isra.0", "f.isra.0"},
    {"app:1:<module>", "app:1:<module>"},
    {"(below main)", "(below main)"},
};

START_TEST(strips)
{
    g_autofree char *text = cv_strip_name(stripped[_i][0]);
    ck_assert_str_eq(text, stripped[_i][1]);
}
END_TEST

typedef struct {
    const char *name, *label, *file, *module;
    uint32_t line; /* makes it one line of the function */
} shown;

enum { MOST_SHOWN = 4 };

/* Functions that are shown together. */
static const shown together[][MOST_SHOWN] = {
    {{.name = "a::b::C::f()", .label = "C::|f"},
     {.name = "std::vector<int>::clear()", .label = "std::vector::|clear"},
     {.name = "lib::detail::g()", .label = "lib::detail::|g"},
     {.name = "f.isra.0", .label = "|f"}},
    {{.name = "a::x::C::f()", .label = "a::x::C::|f"},
     {.name = "b::x::C::f()", .label = "b::x::C::|f"},
     {.name = "b::y::C::f()", .label = "y::C::|f"},
     {.name = "C::f()", .label = "C::|f"}},
    {{.name = "f(int)", .label = "|f(int)"},
     {.name = "f(std::vector<int> const&, char)", .label = "|f(vector const&, char)"},
     {.name = "f()", .label = "|f()"}},
    {{.name = "f(unsigned long, unsigned long, unsigned long, A*)", .label = "|f(…A*)"},
     {.name = "f(unsigned long, unsigned long, unsigned long, B*)", .label = "|f(…B*)"}},
    {{.name = "f(a::T)", .label = "|f(a::T)"}, {.name = "f(b::T)", .label = "|f(b::T)"}},
    {{.name = "A::at(int)", .label = "A::|at"},
     {.name = "A::at(int) const", .label = "A::|at const"}},
    {{.name = "V<int, Al<int> >::add(int)", .label = "V<int>::|add"},
     {.name = "V<ns::P<A, B>, Al<ns::P<A, B> > >::add(ns::P<A, B>)", .label = "V<P…B>::|add"},
     {.name = "V<ns::P<A, C>, Al<ns::P<A, C> > >::add(ns::P<A, C>)", .label = "V<P…C>::|add"}},
    {{.name = "void sort<It<int>, f()::{lambda(int)#1}>(int)", .label = "|sort<…{lambda#1}>"},
     {.name = "void sort<It<int>, f()::{lambda(int)#2}>(int)", .label = "|sort<…{lambda#2}>"}},
    {{.name = "V<T, Al<T> >::back()", .label = "V<T>::|back"},
     {.name = "V<T*, Al<T*> >::back()", .label = "V<T*>::|back"}},
    {{.name = "void make<int>()", .label = "|make<int>"},
     {.name = "void make<int, char>()", .label = "|make<…char>"}},
    {{.name = "Map<int>::Node::get()", .label = "Map<int>::Node::|get"},
     {.name = "Map<char>::Node::get()", .label = "Map<char>::Node::|get"}},
    {{.name = "f", .label = "|f"},
     {.name = "f.part.0", .label = "|f.part.0"},
     {.name = "g(int)", .label = "|g"},
     {.name = "g(int) [clone .isra.0] [clone .cold]", .label = "|g.isra.0.cold"}},
    {{.name = "init", .label = "a.c |init", .file = "/src/a.c"},
     {.name = "init", .label = "x/b.c |init", .file = "/src/x/b.c"},
     {.name = "init", .label = "y/b.c |init", .file = "/src/y/b.c"}},
    {{.name = "read", .label = "libc.so.6 |read", .module = "/lib/libc.so.6"},
     {.name = "read", .label = "app |read", .module = "app"}},
    {{.name = "m:3:<lambda>", .label = "m.|<lambda>:3"},
     {.name = "m:9:<lambda>", .label = "m.|<lambda>:9"}},
    {{.name = "f", .label = "|f"},
     {.name = "f", .label = "|f #2"},
     {.name = "f", .label = "|f #3"}},
    {{.name = "f(decltype(nullptr))", .label = "|f(nullptr_t)"},
     {.name = "f(int)", .label = "|f(int)"}},
    {{.name = "f #2", .label = "|f #2"},
     {.name = "f", .label = "|f"},
     {.name = "f", .label = "|f #3"}},
    {{.name = "spin", .label = "|spin:7", .line = 7},
     {.name = "spin", .label = "|spin:8", .line = 8}},
};

static cv_short_name *name_all(cv_profile *profile)
{
    g_autofree cv_id *ids = g_new(cv_id, profile->function_count);
    for (cv_id id = 0; id < profile->function_count; id++)
        ids[id] = id;
    return cv_short_names_create(profile->functions, ids, profile->function_count);
}

START_TEST(tells_namesakes_apart)
{
    g_autoptr(cv_profile) profile = cv_profile_create();
    const shown *functions = together[_i];
    for (uint32_t i = 0; i < MOST_SHOWN && functions[i].name; i++) {
        const shown *one = &functions[i];
        cv_profile_add_function(profile,
                                &(cv_function_text){.name = cv_text_of(one->name),
                                                    .file = cv_text_of(one->file),
                                                    .module = cv_text_of(one->module),
                                                    .line = one->line,
                                                    .ordinal = one->line ? one->line : i,
                                                    .flags = one->line ? CV_FUNCTION_LINE : 0});
    }
    cv_short_name *names = name_all(profile);
    for (cv_id id = 0; id < profile->function_count; id++) {
        g_autofree char *marked = g_strconcat(names[id].scope, "|", names[id].base, NULL);
        ck_assert_str_eq(marked, functions[id].label);
    }
    cv_short_names_destroy(names, profile->function_count);
}
END_TEST

static void check_distinct_and_bounded(cv_profile *profile)
{
    cv_short_name *names = name_all(profile);
    g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    size_t longest = 0, invalid = 0;
    for (cv_id id = 0; id < profile->function_count; id++) {
        char *label = g_strconcat(names[id].scope, names[id].base, NULL);
        longest = MAX(longest, (size_t)g_utf8_strlen(label, -1));
        invalid += !g_utf8_validate(label, -1, NULL);
        g_hash_table_add(seen, label);
    }
    ck_assert_uint_eq(g_hash_table_size(seen), profile->function_count);
    ck_assert_uint_le(longest, 200);
    ck_assert_uint_eq(invalid, 0);
    cv_short_names_destroy(names, profile->function_count);
}

START_TEST(names_200000_functions)
{
    g_autoptr(cv_profile) profile = cv_profile_create();
    for (uint32_t i = 0; i < 200000; i++) {
        g_autofree char *name = i % 2 ? g_strdup("f") : g_strdup_printf("A<B<%u> >::f(int)", i);
        cv_profile_add_function(profile,
                                &(cv_function_text){.name = cv_text_of(name), .ordinal = i});
    }
    check_distinct_and_bounded(profile);
}
END_TEST

/* Repeated 100,000 times, any of these would outlast the test if it were scanned again and again.
 */
static const char *const repeated[] = {
    "a<", "a(", "a::", "a.", "a (", "a (*", "{", "<a as ", ".1", "a<b<(c>::type ", "operator ", "é",
};

START_TEST(bounds_long_names)
{
    g_autoptr(cv_profile) profile = cv_profile_create();
    for (const char *middle = "xyz"; *middle; middle++) {
        g_autoptr(GString) name = g_string_new(NULL);
        for (int i = 0; i < 100000; i++) {
            g_string_append(name, repeated[_i]);
            if (i == 50000)
                g_string_append_c(name, *middle);
        }
        cv_profile_add_function(profile,
                                &(cv_function_text){.name = cv_text_of(name->str), .ordinal = 0});
    }
    check_distinct_and_bounded(profile);
}
END_TEST

int main(void)
{
    TCase *tests = tcase_create("names");
    tcase_set_timeout(tests, 120);
    tcase_add_loop_test(tests, shortens, 0, G_N_ELEMENTS(shortened));
    tcase_add_loop_test(tests, strips, 0, G_N_ELEMENTS(stripped));
    tcase_add_loop_test(tests, tells_namesakes_apart, 0, G_N_ELEMENTS(together));
    tcase_add_test(tests, names_200000_functions);
    tcase_add_loop_test(tests, bounds_long_names, 0, G_N_ELEMENTS(repeated));
    return run_tests("names", tests);
}
