#include "sim/actors/process/outcome.h"

#include "sim/base/value_json.h"

#include <stdlib.h>
#include <string.h>

enum { EXCERPT_LINES = 24, EXCERPT_BYTES = 2000 };

static const riffle_value *parse_json(riffle_pool *pool, const char *text, size_t length) {
  g_autoptr(json_t) json = json_loadb(text, length, JSON_DECODE_ANY | JSON_ALLOW_NUL, NULL);
  return json ? value_from_plain_json(pool, json) : NULL;
}

static size_t trimmed_length(const GByteArray *output) {
  size_t length = output->len;
  while (length && g_ascii_isspace(output->data[length - 1])) length--;
  return length;
}

/* How many more braces and square brackets a line closes than it opens, outside JSON's strings. */
static long count_closings(const char *at, const char *end) {
  long count = 0;
  for (bool quoted = false; at < end; at++) {
    if (quoted && *at == '\\' && at + 1 < end)
      at++;
    else if (*at == '"')
      quoted = !quoted;
    else if (!quoted)
      count += (*at == '}' || *at == ']') - (*at == '{' || *at == '[');
  }
  return count;
}

static const char *line_start(const char *text, const char *end) {
  const char *before = memrchr(text, '\n', (size_t)(end - text));
  return before ? before + 1 : text;
}

/* The start of the last line, or of the earlier one that opens the brackets which it closes. */
static const char *result_start(const char *text, const char *end) {
  const char *last = line_start(text, end);
  const char *line = last;
  long unopened = count_closings(line, end);
  while (unopened > 0 && line > text) {
    end = line - 1;
    line = line_start(text, end);
    unopened += count_closings(line, end);
  }
  return unopened > 0 ? last : line;
}

bool outcome_omits_output(const GByteArray *output) {
  const size_t end = trimmed_length(output);
  const char *text = (const char *)output->data;
  return end && result_start(text, text + end) > text;
}

const riffle_value *outcome_of_output(riffle_pool *pool, const GByteArray *output) {
  const size_t end = trimmed_length(output);
  if (!end) return NULL;
  const char *text = (const char *)output->data;
  const char *line = result_start(text, text + end);
  const size_t length = (size_t)(text + end - line);
  const riffle_value *json = parse_json(pool, line, length);
  return json ? json : riffle_text(pool, RIFFLE_STRING, line, length);
}

char *outcome_new_excerpt(const GByteArray *output) {
  const size_t end = trimmed_length(output);
  size_t start = end;
  for (int lines = 0; start && end - start < EXCERPT_BYTES; start--) {
    if (output->data[start - 1] == '\n' && ++lines == EXCERPT_LINES) break;
  }
  return end ? g_utf8_make_valid((const char *)output->data + start, (gssize)(end - start))
             : g_strdup("");
}

/* HTTP --------------------------------------------------------------------------------------- */

static char *header_new(const char *head, const char *name) {
  g_autofree char *start = g_strdup_printf("\r\n%s:", name);
  const char *found = strcasestr(head, start);
  if (!found) return NULL;
  found += strlen(start);
  return g_strstrip(g_strndup(found, strcspn(found, "\r")));
}

/* False until the last chunk has come. */
static bool read_chunks(const char *at, const char *end, GString *body) {
  for (const char *line_end; (line_end = memchr(at, '\n', (size_t)(end - at)));) {
    if (!g_ascii_isxdigit(*at)) return false;
    const size_t size = strtoul(at, NULL, 16);
    const size_t left = (size_t)(end - line_end) - 1;
    if (size == 0) return true;
    if (size > left || left - size < strlen("\r\n")) return false;
    g_string_append_len(body, line_end + 1, (gssize)size);
    at = line_end + 1 + size + strlen("\r\n");
  }
  return false;
}

static bool read_body(const char *head, const char *at, const char *end, bool ended,
                      GString *body) {
  g_autofree char *encoding = header_new(head, "Transfer-Encoding");
  g_autofree char *stated = header_new(head, "Content-Length");
  if (encoding) return read_chunks(at, end, body);
  const size_t length = stated ? strtoul(stated, NULL, 10) : (size_t)(end - at);
  if (length > (size_t)(end - at)) return false;
  g_string_append_len(body, at, (gssize)length);
  return stated || ended;
}

const riffle_value *outcome_of_response(riffle_pool *pool, const riffle_value *request,
                                        const GByteArray *input, bool ended, Problem *problem) {
  enum { FIRST_FINAL = 200, NO_CONTENT = 204, NOT_MODIFIED = 304 };
  if (!input->len) return NULL;
  const char *at = (const char *)input->data;
  const char *end = at + input->len;
  for (const char *blank; (blank = memmem(at, (size_t)(end - at), "\r\n\r\n", 4));) {
    g_autofree char *head = g_strndup(at, (size_t)(blank - at));
    at = blank + 4;
    if (!g_regex_match_simple("^HTTP/1\\.[01] \\d{3}\\b", head, G_REGEX_RAW, 0)) {
      problem_set(problem, "its response is not HTTP/1");
      return NULL;
    }
    const long status = strtol(head + strlen("HTTP/1.1"), NULL, 10);
    if (status < FIRST_FINAL) continue;
    g_autoptr(GString) body = g_string_new(NULL);
    const bool bare =
        status == NO_CONTENT || status == NOT_MODIFIED || g_str_has_prefix(request->text, "HEAD ");
    if (!bare && !read_body(head, at, end, ended, body)) return NULL;
    const riffle_value *json = parse_json(pool, body->str, body->len);
    return RIFFLE_MAP_OF(
        pool, {"status", riffle_integer(pool, status)}, {"json", json},
        {"body", json ? NULL : riffle_text(pool, RIFFLE_STRING, body->str, body->len)});
  }
  return NULL;
}
