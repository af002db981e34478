#include "rules/tests/support_grammar.h"

#include <stdbool.h>
#include <string.h>

enum { MATCHES_IN_A_SAMPLE = 25, DEPTH = 3, ILL_TYPED_ONE_IN = 25 };

/*
 * #x stands for one of the choices of the symbol x, which ` separates. Only leaves are chosen at
 * the greatest depth. In requests, ' stands for a double quote and @ for the collection.
 */
typedef struct Symbol {
  char letter;
  const char *leaves, *branches;
} Symbol;

static const char VALUE_LETTERS[] = "bifsyltdgpSmn";

static const Symbol SYMBOLS[] = {
    {'b',
     "true`false`request.auth != null`resource == null`'s' in resource.data`id == 'x'`"
     "database == 'staging'",
     "(#b && #b)`(#b || #b)`(#b || #b && #b)`!#b`(#b ? #b : #b)`(#i #o #i)`(#i #o #f)`(#f #o #f)`"
     "(#s #o #s)`(#t #o #t)`(#d #o #d)`(#y #o #y)`(#x == #x)`(#l == #l)`(#S != #S)`(#m == #m)`"
     "(#p == #p)`(#x in #l)`(#x in #S)`(#s in #m)`(#x is #T)`#l.#h(#l)`#S.#h(#l)`#S.#h(#S)`"
     "#s.matches(#r)`#s.matches(#r)`math.isNaN(#f)`exists(#P)`existsAfter(#P)`odd(#s)`odd(#s)`"
     "odd(#i)`odd(#f)`odd(#p)`first(#b, #x)`(getAfter(#P) == null)`(#g.distance(#g) > 200000)`"
     "math.isInfinity(#f)`(value(#P) != null)`(vector(#l) == vector([#f]))`(vector([#f]) == #x)`"
     "request.inTransaction"},
    {'i', "0`1`2`3`7`(-1)`(-5)`9223372036854775807`(-9223372036854775808)`resource.data.i",
     "(#i + #i)`(#i - #i)`(#i * #i)`(#i / #i)`(#i % #i)`(-#i)`int(#f)`int(#s)`math.round(#f)`"
     "math.abs(#i)`#s.size()`#l.size()`#S.size()`#m.size()`#y.size()`#t.#c()`#d.seconds()`"
     "#d.nanos()`(#b ? #i : #i)`#m.get(#k, #i)`#m.get([#k, #k], #i)"},
    {'f', "0.0`1.0`2.5`(-0.5)`(-0.0)`0.1`12345678.9`float('NaN')`(1.0 / 0)`resource.data.f",
     "(#f + #i)`(#f - #f)`(#i * #f)`(#f / #f)`(#f % #f)`(-#f)`float(#i)`float(#s)`math.ceil(#f)`"
     "math.floor(#f)`math.sqrt(#f)`math.abs(#f)`math.pow(#i, 2)`#g.latitude()`#g.longitude()"},
    {'s', "''`'a'`'ab'`'a,b,'`' A b '`'12'`'-1.5'`'é😀'`'a\\nb'`id`resource.data.s`request.auth.uid",
     "(#s + #s)`#s.lower()`#s.upper()`#s.trim()`#s[#j]`#s[#j:#j]`#s[#j:]`string(#x)`string(#f)`"
     "#s.replace(#r, #R)`#s.split(#r).join('|')`#l.join(#s)`#y.toBase64()`#y.toHexString()`#p[#j]`"
     "path('/a/{k}').bind({'k': #s}).k"},
    {'y', "b''`b'a'`b'\\xff\\000'`resource.data.y",
     "#s.toUtf8()`hashing.md5(#s)`hashing.sha256(#y)`hashing.crc32(#y)`hashing.crc32c(#s)"},
    {'l', "[]`[1, 2]`[1.0]`['a', 'b']`['a']`[null, 0.0]`resource.data.l`request.resource.data.l",
     "[#x]`[#x, #x]`[#i, #f, #s]`#l.concat(#l)`#l.removeAll(#l)`#l[#j:#j]`#l[:#j]`#m.keys()`"
     "#s.split(#r)`#p.segments()`{'b': #x, 'a': #x}.values()"},
    {'S', "[].toSet()`[1, 2].toSet()`['a'].toSet()",
     "#l.toSet()`#S.union(#S)`#S.intersection(#S)`#S.difference(#S)`#m.diff(#m).#D()"},
    {'m',
     "{}`{'a': 1}`{'a': 1.0, 'b': 2}`resource.data`resource.data.m`request.resource.data`"
     "request.auth.token",
     "{#k: #x}`{#k: #x, #k: #m}`get(#P).data`getAfter(#P).data"},
    {'t', "timestamp.value(0)`timestamp.date(2024, 2, 29)`timestamp.value(-1500)`resource.data.t",
     "(#t + #d)`(#t - #d)`#t.date()`timestamp.value(#i)`timestamp.date(1999, #i, #i)`"
     "timestamp.value(#s)`timestamp.value('2024-02-' + string(#j) + 'T12:00:00.5+01:00')"},
    {'d', "duration.value(1, 'h')`duration.value(-1500, 'ms')`duration.time(1, 2, 3, 4)",
     "(#t - #t)`(#d + #d)`(#d - #d)`(-#d)`#t.time()`duration.abs(#d)`duration.value(#i, #u)"},
    {'g', "latlng.value(1, 2)`resource.data.g", "latlng.value(#i, #f)"},
    {'p', "(/a/b)`request.path[4:]`resource.data.p`path('a/b')",
     "(/a/$(#s))`(/$(#x)/b)`#p[#j:#j]`path(#s)`path('/a/{k}').bind({'k': #x})`#P"},
    {'n', "null`resource.data.n`resource.data.v`resource.data.missing",
     "#l[#j]`#m[#k]`#m.a`first(#x, #x)"},
    {'x', "#b`#i`#i`#f`#s`#s`#y`#l`#S`#m`#t`#d`#g`#p`#n"},
    {'P', "at('other', 'a')`at('other', 'none')`at('other', id)`request.path",
     "at('other', #s)`at(#s, #i)"},
    {'o', "==`!=`<`<=`>`>="},
    {'h', "hasAll`hasAny`hasOnly"},
    {'j', "0`0`1`1`2`3"},
    {'k', "'a'`'b'`'i'`'m'"},
    {'u', "'w'`'d'`'h'`'m'`'s'`'ms'`'ns'"},
    {'c', "year`month`day`hours`minutes`seconds`nanos`dayOfWeek`dayOfYear`toMillis"},
    {'D', "addedKeys`removedKeys`changedKeys`unchangedKeys`affectedKeys"},
    {'T', "bool`int`float`number`string`bytes`list`map`set`path`timestamp`duration`latlng`vector"},
    {'R', "''`'-'`'[$0]'`'\\\\$'"},
    {'r', "'#e'`'#e#e'`'(?i)#e#e'`'(?s)#e.*'`'(?m).*#e#e'"},
    {'e', "a`b`,`.`.*`.+`\\\\w+`\\\\s`\\\\S*`\\\\d?`[^a]`[a-c]*`^`$`\\\\b`\\\\pL`[[:upper:] ]`é",
     "#e#e`(#e|#e)`(?:#e)*`(#e)+?`(#e){1,2}"},

    /* Conditions on writes, and the writes. */
    {'W',
     "request.method == 'update'`resource == null`request.resource == null`"
     "request.resource.data.diff(resource.data).#D().#h([#k, #k])`"
     "odd(request.resource.data.keys().join(''))`odd(request.resource.data.m.keys().join(''))`"
     "odd(request.resource.data[#k])`odd(request.resource.data.m[#k])`"
     "odd(request.resource.data.l.join(','))`odd(getAfter(#P).data.keys().join(''))`"
     "existsAfter(#P)`(get(#P) == null)`request.resource.data[#k] is #T`"
     "(request.writeFields == null)`(#k in request.writeFields)`(request.transforms != null)",
     "(#W && #W)`(#W || #W)`#b"},
    {'w',
     "'op': 'set', 'path': '@/#I', 'data': {#K: #V, 'l': #V}`"
     "'op': 'set', 'merge': true, 'path': '@/#I', 'data': {#K: #V, 'l': #V}`"
     "'op': 'set', 'merge': true, 'path': '@/#I', 'data': {'m': {#K: #X}}`"
     "'op': 'update', 'path': '@/x', 'data': {#F: #X}`"
     "'op': 'update', 'path': '@/x', 'data': {#F: #X, 'l': #V}`'op': 'delete', 'path': '@/#I'"},
    {'B',
     "#w`#w`'op': 'batch', 'writes': [{'op': 'update', 'path': '@/x', 'data': {#F: #X}}, {#w}]`"
     "'op': 'batch', 'writes': [{#w}, "
     "{'op': 'set', 'path': 'other/#I', 'data': {#K: #V}}, {'op': 'delete', 'path': 'other/a'}]"},
    {'I', "x`x`y"},
    {'K', "'a'`'b'`'i'`'m'"},
    {'F', "'a'`'i'`'m'`'m.a'`'m.b.a'`'i.a'"},
    {'X', "#V`#V`{'$delete': true}"},
    {'V',
     "#v`#v`{'$increment': 2}`{'$increment': 0.5}`{'$arrayUnion': [#v, 1.0, 9, 9]}`"
     "{'$arrayRemove': [#v, 1.0]}`{}`[1, 'a']",
     "{#K: #V}"},
    {'v', "1`5`5`7`5.0`5.5`'a'`'b'`true`null`{'$timestamp': '2001-01-01T00:00:00Z'}`{'a': 1}"},

    /* Conditions on queries, and the queries. */
    {'Q',
     "(#N #o #C)`(#N #o #C)`(#N #o #C)`(#N != #C)`(#C #o #N)`(#C in #N)`(#N in [#C, #C])`"
     "#N.#h([#C, #C])`(#N is #T)`(#N != null)`(resource.data.get('a', #C) #o #C)`"
     "(request.query.limit #o 5)`(#k in resource.data)`id == 'x'`(#N #o #N)`"
     "(request.query.offset #o 5)`(request.fields == null)`(#k in request.fields)`"
     "odd(request.query.orderBy.keys().join(''))",
     "(#Q && #Q)`(#Q || #Q)`(#Q || #Q)`(#Q ? #Q : #Q)"},
    {'N', "resource.data.a`resource.data.a`resource.data.a`resource.data.m.a`resource.data.m"},
    {'C', "1`5`5`6`7`5.0`5.5`'a'`'b'`true`null`timestamp.date(2001, 1, 1)`{'a': 1}"},
    {'q', "'where': [#E]`'where': [#E]`'where': [#E], 'limit': 5`'where': [#E, #E]`"
          "'where': [#E, #E, #E]`'orderBy': [[#G, 'desc']], 'limit': 7`"
          "'where': [#E], 'offset': 5`'select': [#G, 'b'], 'offset': 7`"
          "'where': [['__name__', '==', {'$ref': '@/#I'}]]`'where': [['__name__', '>', {'$ref': "
          "'@/x'}]]"},
    {'E', "[#G, '==', #v]`[#G, #O, #v]`[#G, #O, #v]`[#G, #O, #v]`[#G, #L, [#v, #v]]"},
    {'G', "'a'`'a'`'a'`'a'`'m.a'`'m.b'"},
    {'O', "'=='`'!='`'<'`'<='`'>'`'>='`'array-contains'"},
    {'L', "'in'`'in'`'not-in'`'array-contains-any'"},

    /* Matches, and conditions that come near the limits. */
    {'M', "match /{id} { #A }`match /x { #A #A }`match /{id}/s/{leaf} { #A }`"
          "match /{id} { match /{rest=**} { #A } #A }`match /{rest=**} { #A }`"
          "match /{c} { #A match /{id}/{leaf} { #A } }"},
    {'A', "allow #U: if #Z;`allow #U, #U: if #Z;`allow read, write: if #Z;`allow #U;"},
    {'U', "read`write`get`list`create`update`delete"},
    {'Z',
     "true`false`id == 'x'`odd(rest)`rest[0] == 's'`leaf == 'x'`heavy()`heavy()`"
     "looks(#j)`looks(#j)`looks(id)`reads(#j)",
     "(#Z && #Z && #Z)`(#Z || #Z)`(!#Z || #Z)`(#Z ? #Z : #Z)`(#Z && #Z)"},
    {'z', "'op': 'get', 'path': '#Y'`'op': 'delete', 'path': '#Y'`"
          "'op': 'set', 'path': '#Y', 'data': {}`'op': 'list', 'path': '@'`"
          "'op': 'list', 'path': '@/x/s'`'op': 'list', 'path': '@/x/s', 'group': true`"
          "'op': 'batch', 'writes': [{'op': 'delete', 'path': '#Y'}, "
          "{'op': 'set', 'path': '#Y', 'data': {}}, {'op': 'set', 'path': '#Y', 'data': {}}]"},
    {'Y', "@/#I`@/#I`@/#I/s/#I`@/x/s/x/s/y"},

    {'H', "'op': 'get'`'op': 'get'`'op': 'get'`'op': 'verify'`'database': 'staging', 'op': 'get'"},
    {'a', "null`{'uid': 'ab'}`{'uid': 'a', 'token': {'a': 1.0, 'm': {'b': [2.5]}}}"}};

/* odd() tells one bit of a value's text, so that any wrong value shows half of the time. */
static const char FUNCTIONS[] =
    "function odd(value) { return hashing.crc32(string(value)) < b'\\x80'; }\n"
    "function first(a, b) { return a; }\n"
    "function at(c, id) { return /databases/$(database)/documents/$(c)/$(id); }\n"
    "function looks(n) { return !exists(at('a', n)) && !exists(at('b', n))\n"
    "  && !existsAfter(at('c', n)) && !exists(at('d', n)); }\n"
    "function reads(n) { return (get(at('a', n)) || true) && (getAfter(at('c', n)) || true); }\n"
    "function light() { return [1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1] != 0; }\n"
    "function medium() { return light() && light() && light() && light(); }\n"
    "function heavy() { return medium() && medium() && medium(); }\n";

static const char FIELDS[] =
    "{'f': 1.5, 'g': {'$latlng': [48.5, 2.25]}, 'i': 3, 'l': [1, 'a', 5.0], 'm': {'a': 1, 'b': 2}, "
    "'n': null, 'p': {'$ref': 'other/a'}, 's': 'a b', 't': {'$timestamp': "
    "'2001-09-09T01:46:40.123456Z'}, 'y': {'$bytes': 'AQL/'}, "
    "'v': {'__type__': '__vector__', 'value': [2.5]}}";

typedef struct Theme {
  const char *match;   /* the body of `match /COLLECTION` */
  const char *request; /* each is made several times */
  int repeats;
  bool negated; /* whether a twin match negates the condition, to tell false from an error */
} Theme;

static const Theme THEMES[] = {{"#b", "#H, 'path': '@/x'", 1, true},
                               {"#W", "#B", 1, true},
                               {"#Q", "'op': 'list', 'path': '@', #q", 2, true},
                               {"#M #M", "#z", 2, false}};

static const char *pick(GRand *random, const char *choices, size_t *length) {
  int count = 1;
  for (const char *at = choices; *at; at++) count += *at == '`';
  for (int i = g_rand_int_range(random, 0, count); i > 0; i--) choices = strchr(choices, '`') + 1;
  *length = strcspn(choices, "`");
  return choices;
}

static void expand(GRand *random, GString *text, const char *template, size_t length, int depth) {
  for (const char *at = template; at < template + length; at++) {
    if (*at != '#') {
      g_string_append_c(text, *at);
      continue;
    }
    char letter = *++at;
    if (strchr(VALUE_LETTERS, letter) && g_rand_int_range(random, 0, ILL_TYPED_ONE_IN) == 0)
      letter = 'x';
    const Symbol *symbol = SYMBOLS;
    while (symbol->letter != letter) symbol++;
    bool branches = symbol->branches && g_rand_int_range(random, 0, DEPTH) < depth &&
                    (g_ascii_islower(letter) || g_rand_boolean(random));
    size_t chosen_length = 0;
    const char *chosen = pick(random, branches ? symbol->branches : symbol->leaves, &chosen_length);
    /* A number needs parentheses before a method. */
    bool wraps = at[1] == '.' && strchr(VALUE_LETTERS, *at);
    if (wraps) g_string_append_c(text, '(');
    expand(random, text, chosen, chosen_length, depth - branches);
    if (wraps) g_string_append_c(text, ')');
  }
}

static char *expand_new(GRand *random, const char *template) {
  GString *text = g_string_new(NULL);
  expand(random, text, template, strlen(template), DEPTH);
  return g_string_free(text, FALSE);
}

static char *json_new(const char *text, const char *collection) {
  GString *json = g_string_new(text);
  g_string_replace(json, "@", collection, 0);
  return g_strdelimit(g_string_free(json, FALSE), "'", '"');
}

static void add_match(Sample *sample, GRand *random, const Theme *theme, int number) {
  g_autofree char *body = expand_new(random, theme->match);
  g_autofree char *template = g_strconcat("'auth': #a, ", theme->request, NULL);
  g_autoptr(GPtrArray) requests = g_ptr_array_new_with_free_func(g_free);
  for (int i = 0; i < theme->repeats; i++) g_ptr_array_add(requests, expand_new(random, template));
  for (int twin = 0; twin <= theme->negated; twin++) {
    g_autofree char *collection = g_strdup_printf("%s%d", twin ? "not" : "c", number);
    if (theme->negated)
      g_string_append_printf(sample->rules, "match /%s/{id} { allow read, write: if %s(%s); }\n",
                             collection, twin ? "!" : "", body);
    else
      g_string_append_printf(sample->rules, "match /%s { %s }\n", collection, body);
    g_string_append_printf(sample->documents, ",\n    \"%s/x\": %s", collection, FIELDS);
    for (size_t i = 0; i < requests->len; i++)
      g_ptr_array_add(sample->requests, json_new(requests->pdata[i], collection));
  }
}

Sample sample_generate(guint32 seed) {
  g_autoptr(GRand) random = g_rand_new_with_seed(seed);
  Sample sample = {g_string_new(NULL), g_string_new("{\n    'other/a': {'a': 2}"),
                   g_ptr_array_new_with_free_func(g_free)};
  g_string_printf(sample.rules,
                  "rules_version = '%d';\nservice cloud.firestore {\n"
                  "match /databases/{database}/documents {\n%s"
                  "match /other/{id} { allow write; }\n",
                  g_rand_int_range(random, 0, 3) ? 2 : 1, FUNCTIONS);
  for (int i = 0; i < MATCHES_IN_A_SAMPLE; i++)
    add_match(&sample, random, &THEMES[seed % G_N_ELEMENTS(THEMES)], i);
  g_string_append(sample.rules, "}\n}\n");
  g_strdelimit(g_string_append(sample.documents, "\n  }")->str, "'", '"');
  return sample;
}

void sample_clear(Sample *sample) {
  g_string_free(sample->rules, TRUE);
  g_string_free(sample->documents, TRUE);
  g_ptr_array_unref(sample->requests);
}

char *sample_new_suite(const Sample *sample, size_t request) {
  return g_strdup_printf("{\"documents\": %s, \"cases\": [{%s, \"expect\": \"deny\"}]}",
                         sample->documents->str, (const char *)sample->requests->pdata[request]);
}
