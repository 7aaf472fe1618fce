/* The inlined calls at an address, and the names of the functions that they call. */
#include "symbols/dwarf/units.h"

/* Entries may refer to one another in a circle. */
enum { MOST_STEPS = 200 };

typedef struct {
    cv_dwarf *dwarf;
    GString *text;
    unsigned steps;
} naming;

static uint64_t number_of(Dwarf_Attribute *attribute)
{
    Dwarf_Word number = 0;
    return dwarf_formudata(attribute, &number) == 0 ? number : 0;
}

/* A file's number is of the unit that holds the attribute. */
static cv_position position_of(cv_dwarf *dwarf, Dwarf_Die *entry, unsigned file, unsigned line)
{
    Dwarf_Attribute file_attribute, line_attribute;
    Dwarf_Die root;
    Dwarf_Files *files;
    uint64_t number = number_of(dwarf_attr_integrate(entry, line, &line_attribute));
    if (!dwarf_attr_integrate(entry, file, &file_attribute) || number == 0 || number > UINT32_MAX ||
        !dwarf_cu_die(file_attribute.cu, &root, NULL, NULL, NULL, NULL, NULL, NULL) ||
        dwarf_getsrcfiles(&root, &files, NULL) != 0)
        return (cv_position){NULL, 0};
    const char *name = dwarf_filesrc(files, number_of(&file_attribute), NULL, NULL);
    cv_unit *unit = cv_unit_of(dwarf, &root);
    return name && unit ? (cv_position){cv_unit_path(dwarf, unit, name), (uint32_t)number}
                        : (cv_position){NULL, 0};
}

static const char *linkage_name(Dwarf_Die *entry)
{
    Dwarf_Attribute attribute;
    const char *name =
        dwarf_formstring(dwarf_attr_integrate(entry, DW_AT_linkage_name, &attribute));
    return name
               ? name
               : dwarf_formstring(dwarf_attr_integrate(entry, DW_AT_MIPS_linkage_name, &attribute));
}

/* gcc gives a lambda no position, but does give its parameters and variables one. */
static Dwarf_Die entry_with_position(Dwarf_Die function)
{
    Dwarf_Die child;
    if (dwarf_hasattr_integrate(&function, DW_AT_decl_line))
        return function;
    unsigned steps = 0;
    for (int more = dwarf_child(&function, &child); more == 0 && steps++ < MOST_STEPS;
         more = dwarf_siblingof(&child, &child))
        if (dwarf_hasattr_integrate(&child, DW_AT_decl_line))
            return child;
    return function;
}

static int line_of_closure(cv_unit *unit, cv_id scope)
{
    int line = 0;
    for (cv_id s = scope;
         !line && s < unit->scope_count && (s == scope || unit->scopes[s].parent == scope); s++) {
        Dwarf_Die entry = entry_with_position(cv_scope_entry(unit, s));
        dwarf_decl_line(&entry, &line);
    }
    return line;
}

static bool is_closure(cv_unit *unit, cv_id scope)
{
    Dwarf_Die entry = cv_scope_entry(unit, scope);
    int tag = unit->scopes[scope].tag;
    return (tag == DW_TAG_structure_type || tag == DW_TAG_class_type) && !dwarf_diename(&entry);
}

/* From 1, among the lambdas of one function, in the order of the source. */
static unsigned number_closure(cv_unit *unit, cv_id scope)
{
    cv_id parent = unit->scopes[scope].parent;
    int line = line_of_closure(unit, scope);
    unsigned number = 1;
    for (cv_id s = parent + 1;
         parent != CV_NONE && s < unit->scope_count && unit->scopes[s].parent + 1 > parent; s++)
        if (unit->scopes[s].parent == parent && is_closure(unit, s)) {
            int other = line_of_closure(unit, s);
            number += other < line || (other == line && s < scope);
        }
    return number;
}

/* NOLINTBEGIN(misc-no-recursion): bounded by MOST_STEPS. */
static void put_qualified(naming *n, Dwarf_Die entry)
{
    while (n->steps++ < MOST_STEPS && (cv_entry_follow(&entry, DW_AT_abstract_origin, &entry) ||
                                       cv_entry_follow(&entry, DW_AT_specification, &entry)))
        continue;
    cv_unit *unit = n->steps < MOST_STEPS ? cv_unit_of(n->dwarf, &entry) : NULL;
    cv_id scope = unit ? cv_unit_find_scope(n->dwarf, unit, &entry) : CV_NONE;
    if (scope != CV_NONE && unit->scopes[scope].parent != CV_NONE) {
        put_qualified(n, cv_scope_entry(unit, unit->scopes[scope].parent));
        g_string_append(n->text, "::");
    }
    const char *name = dwarf_diename(&entry);
    if (name)
        g_string_append(n->text, name);
    else if (scope != CV_NONE && is_closure(unit, scope))
        g_string_append_printf(n->text, "{lambda#%u}", number_closure(unit, scope));
    else
        g_string_append(n->text, dwarf_tag(&entry) == DW_TAG_namespace ? "(anonymous namespace)"
                                                                       : "{unnamed}");
}

/* The type that `entry` has, much as a demangler writes it. */
static void put_type(naming *n, Dwarf_Die *entry)
{
    Dwarf_Attribute attribute;
    Dwarf_Die type;
    if (n->steps++ >= MOST_STEPS ||
        !dwarf_formref_die(dwarf_attr_integrate(entry, DW_AT_type, &attribute), &type)) {
        g_string_append(n->text, "void");
        return;
    }
    static const struct {
        int tag;
        const char *suffix;
    } modifiers[] = {{DW_TAG_pointer_type, "*"},
                     {DW_TAG_reference_type, "&"},
                     {DW_TAG_rvalue_reference_type, "&&"},
                     {DW_TAG_const_type, " const"},
                     {DW_TAG_volatile_type, " volatile"},
                     {DW_TAG_array_type, "[]"},
                     {DW_TAG_subroutine_type, " ()"},
                     {DW_TAG_restrict_type, ""},
                     {DW_TAG_typedef, ""}};
    for (size_t i = 0; i < G_N_ELEMENTS(modifiers); i++)
        if (dwarf_tag(&type) == modifiers[i].tag) {
            put_type(n, &type);
            g_string_append(n->text, modifiers[i].suffix);
            return;
        }
    put_qualified(n, type);
}
/* NOLINTEND(misc-no-recursion) */

static void put_parameters(naming *n, Dwarf_Die *function)
{
    const char *separator = "";
    g_string_append_c(n->text, '(');
    Dwarf_Die child;
    for (int more = dwarf_child(function, &child); more == 0 && n->steps < MOST_STEPS;
         more = dwarf_siblingof(&child, &child))
        if (dwarf_tag(&child) == DW_TAG_formal_parameter &&
            !dwarf_hasattr_integrate(&child, DW_AT_artificial)) {
            g_string_append(n->text, separator);
            put_type(n, &child);
            separator = ", ";
        }
    g_string_append_c(n->text, ')');
}

static bool has_overloads(cv_unit *unit)
{
    int language = dwarf_srclang(&unit->entries);
    return language == DW_LANG_C_plus_plus || language == DW_LANG_C_plus_plus_03 ||
           language == DW_LANG_C_plus_plus_11 || language == DW_LANG_C_plus_plus_14;
}

/* gcc records no mangled name for a function that other files cannot see, such as a lambda. */
static char *name_of(cv_dwarf *dwarf, cv_unit *unit, Dwarf_Die *function)
{
    const char *linked = linkage_name(function);
    if (linked)
        return g_strdup(linked);
    naming n = {dwarf, g_string_new(NULL), 0};
    put_qualified(&n, *function);
    bool may_be_c = dwarf_hasattr_integrate(function, DW_AT_external) && !strstr(n.text->str, "::");
    bool is_described =
        dwarf_hasattr_integrate(function, DW_AT_decl_line) || dwarf_haschildren(function) > 0;
    if (has_overloads(unit) && !may_be_c && is_described)
        put_parameters(&n, function);
    return g_string_free(n.text, false);
}

/* A lambda that has no position even so is at least in the file of the function around it. */
static cv_position find_declaration(cv_dwarf *dwarf, Dwarf_Die function)
{
    Dwarf_Die entry = entry_with_position(function);
    cv_position position = position_of(dwarf, &entry, DW_AT_decl_file, DW_AT_decl_line);
    if (position.file)
        return position;
    cv_entry_follow(&function, DW_AT_specification, &function);
    cv_unit *unit = cv_unit_of(dwarf, &function);
    cv_id scope = unit ? cv_unit_find_scope(dwarf, unit, &function) : CV_NONE;
    if (scope == CV_NONE || (scope = unit->scopes[scope].parent) == CV_NONE ||
        !is_closure(unit, scope))
        return position;
    for (; scope != CV_NONE && !position.file; scope = unit->scopes[scope].parent) {
        entry = cv_scope_entry(unit, scope);
        position.file = position_of(dwarf, &entry, DW_AT_decl_file, DW_AT_decl_line).file;
    }
    return position;
}

static cv_inlined_function *find_callee(cv_dwarf *dwarf, cv_unit *unit, Dwarf_Die *call)
{
    Dwarf_Die origin = *call;
    cv_entry_follow(call, DW_AT_abstract_origin, &origin);
    cv_inlined_function *function = g_hash_table_lookup(dwarf->inlined, origin.addr);
    if (function)
        return function;
    function = g_new0(cv_inlined_function, 1);
    function->name = name_of(dwarf, unit, &origin);
    function->declared = find_declaration(dwarf, origin);
    function->copy = GPOINTER_TO_SIZE(g_hash_table_lookup(dwarf->copies, origin.addr));
    g_hash_table_insert(dwarf->inlined, origin.addr, function);
    return function;
}

void cv_dwarf_list_inlined(cv_dwarf *dwarf, uint64_t address, GArray *calls)
{
    cv_unit *unit = cv_unit_at(dwarf, address);
    if (!unit)
        return;
    cv_unit_read_scopes(dwarf, unit);
    for (cv_id s = cv_ranges_find(unit->ranges, address);
         s != CV_NONE && unit->scopes[s].tag == DW_TAG_inlined_subroutine;
         s = unit->scopes[s].parent) {
        cv_inlined_call *call = &unit->scopes[s].call;
        if (!call->callee) {
            Dwarf_Die entry = cv_scope_entry(unit, s);
            *call = (cv_inlined_call){find_callee(dwarf, unit, &entry),
                                      position_of(dwarf, &entry, DW_AT_call_file, DW_AT_call_line)};
        }
        g_array_append_vals(calls, call, 1);
    }
}
