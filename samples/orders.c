/* Totals a day's orders. find_product searches from the start; built with -DSORTED, the program
 * sorts its catalogue first and bisects it. The rest of the work stays the same. */
#include <stdio.h>
#include <stdlib.h>

enum { PRODUCTS = 8000, ORDERS = 600000 };

typedef struct {
    unsigned code, cents;
} product;

static product catalogue[PRODUCTS];

static unsigned code_of(unsigned number)
{
    return number * 2654435761U;
}

static void load_catalogue(void)
{
    for (unsigned i = 0; i < PRODUCTS; i++)
        catalogue[i] = (product){code_of(i), 100 + i % 900};
}

#ifdef SORTED
static int compare_codes(const void *a, const void *b)
{
    const product *left = a, *right = b;
    return (left->code > right->code) - (left->code < right->code);
}

static const product *find_product(unsigned code)
{
    return bsearch(&(product){code, 0}, catalogue, PRODUCTS, sizeof *catalogue, compare_codes);
}
#else
static const product *find_product(unsigned code)
{
    const product *found = catalogue;
    while (found->code != code)
        found++;
    return found;
}
#endif

static unsigned sign_receipt(unsigned order, unsigned cents)
{
    unsigned signature = order;
    for (int round = 0; round < 600; round++)
        signature = (signature ^ signature >> 15 ^ cents) * 2246822519U;
    return signature;
}

static void take_orders(void)
{
    unsigned long long total = 0;
    unsigned signatures = 0;
    for (unsigned order = 0; order < ORDERS; order++) {
        const product *item = find_product(code_of(order % PRODUCTS));
        total += item->cents;
        signatures ^= sign_receipt(order, item->cents);
    }
    printf("%llu cents, signed %08x\n", total, signatures);
}

int main(void)
{
    load_catalogue();
#ifdef SORTED
    qsort(catalogue, PRODUCTS, sizeof *catalogue, compare_codes);
#endif
    take_orders();
    return 0;
}
