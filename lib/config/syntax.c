#include "config/syntax.h"

#include <string.h>

#define BYTE_ORDER_MARK "\xef\xbb\xbf"
#define SPACE " \t\r\n"
constexpr int DEPTH_MAX = 8;
constexpr int ITEM_DEPTH = 2;
constexpr int KEYS_MAX = 64;

DEFINE_CLEANUP(json_tokener *, json_tokener_free)

/* json-c tells no line numbers, and lets the last of two equal keys win. This pass sees to both. */
typedef struct Scanner {
	char *at;
	unsigned line, depth;
	const char *string; /* The last one. */
	size_t string_length;
	TextList keys[DEPTH_MAX + 1];
	Outline *outline;
} Scanner;

void outline_clear(Outline *outline)
{
	free(outline->lines);
}

static void scanner_clear(Scanner *scanner)
{
	for (size_t i = 0; i < ELEMENTS(scanner->keys); i++)
		text_list_clear(&scanner->keys[i]);
}

static bool ends_line(const char *at)
{
	return *at == '\n' || (*at == '\r' && at[1] != '\n');
}

static unsigned line_at(const char *text, size_t offset)
{
	unsigned line = 1;

	for (const char *at = text; at < text + offset; at++)
		line += ends_line(at);
	return line;
}

static int blank_comment(Scanner *scanner, Error *error)
{
	char *at = scanner->at;
	const char *end = text_after(at, "/*") ? strstr(at + 2, "*/") : at + strcspn(at, "\r\n");

	if (!end)
		return error_set(error, ERROR_INVALID, "a comment is not closed\nEnd it with */.");
	for (end += *end == '*' ? 2 : 0; at < end; at++)
		if (!strchr(SPACE, *at))
			*at = ' ';
	return 0;
}

static int skip_string(Scanner *scanner, Error *error)
{
	char quote = *scanner->at, *at = scanner->at + 1;

	for (scanner->string = at; *at != quote; at++) {
		at += *at == '\\';
		if (strchr("\r\n", *at))
			return error_set(error, ERROR_INVALID, "a string is not closed\nEnd it with %c.",
					 quote);
	}
	scanner->string_length = at - scanner->string;
	scanner->at = at;
	return 0;
}

static int note_key(Scanner *scanner, Error *error)
{
	AUTO_FREE char *key = must(strndup(TAKE(scanner->string, nullptr), scanner->string_length));
	TextList *keys = &scanner->keys[scanner->depth];

	if (text_list_contains(keys, key))
		return error_set(error, ERROR_INVALID,
				 "the key '%s' is given twice\nJoin the two, or remove one.", SHOWN(key));
	if (keys->count == KEYS_MAX)
		return error_set(error, ERROR_INVALID, "an object has more than %d keys\nSee rnbd.json(5).",
				 KEYS_MAX);
	text_list_add(keys, key);
	return 0;
}

static int enter(Scanner *scanner, Error *error)
{
	Outline *outline = scanner->outline;

	if (scanner->depth == DEPTH_MAX)
		return error_set(error, ERROR_INVALID,
				 "brackets are nested more than %d deep\nSee rnbd.json(5).", DEPTH_MAX);
	if (scanner->depth++ == ITEM_DEPTH && *scanner->at == '{') {
		outline->lines = must(reallocarray(outline->lines, outline->count + 1, sizeof(unsigned)));
		outline->lines[outline->count++] = scanner->line;
	}
	return 0;
}

static int scan_character(Scanner *scanner, Error *error)
{
	const char *at = scanner->at;

	scanner->line += ends_line(at);
	if (*at == '#' || text_after(at, "//") || text_after(at, "/*"))
		return blank_comment(scanner, error);
	if (*at == '"' || *at == '\'')
		return skip_string(scanner, error);
	if (*at == ':' && scanner->string)
		return note_key(scanner, error);
	if (*at == '{' || *at == '[')
		return enter(scanner, error);
	if ((*at == '}' || *at == ']') && scanner->depth > 0)
		text_list_clear(&scanner->keys[scanner->depth--]);
	if (*at & 0x80)
		return error_set(error, ERROR_INVALID,
				 "a character outside quotes is not ASCII\nLook for a curly quote or a "
				 "no-break space, and type it anew.");
	return 0;
}

static int scan(char *text, Outline *outline, Error *error)
{
	CLEANUP(scanner_clear) Scanner scanner = { text, 1, .outline = outline };

	for (; *scanner.at; scanner.at++)
		if (scan_character(&scanner, error) < 0)
			return error_prefix(error, "line %u", scanner.line);
	if (!text[strspn(text, SPACE)])
		return error_set(error, ERROR_INVALID, "it is empty\nTo define nothing, write {} in it.");
	return 0;
}

static json_object *parse(const char *text, Error *error)
{
	CLEANUP(json_tokener_free_pointer) json_tokener *tokener = must(json_tokener_new());
	AUTO_JSON json_object *json = json_tokener_parse_ex(tokener, text, (int)strlen(text) + 1);
	enum json_tokener_error fault = json_tokener_get_error(tokener);
	size_t end = strnlen(text, json_tokener_get_parse_end(tokener));

	end += strspn(text + end, SPACE);
	if (!fault && !text[end] && json_object_is_type(json, json_type_object))
		return TAKE(json, nullptr);

	error_set(error, ERROR_INVALID, "line %u: %s\nCheck the commas, quotes and brackets up to there.",
		  line_at(text, end),
		  fault && !text[end] ? "the file ends too early"
		  : fault             ? json_tokener_error_desc(fault)
		  : text[end]         ? "text follows the last bracket"
				      : "the file must be one object, in { }");
	return nullptr;
}

json_object *syntax_parse(const char *bytes, size_t size, Outline *outline, Error *error)
{
	AUTO_FREE char *copy = must(strndup(bytes, size));
	char *text = copy + (text_after(copy, BYTE_ORDER_MARK) ? strlen(BYTE_ORDER_MARK) : 0);

	if (strlen(copy) < size) {
		error_set(error, ERROR_INVALID,
			  "line %u: there is a NUL byte, as in UTF-16\nSave the file as UTF-8.",
			  line_at(copy, strlen(copy)));
		return nullptr;
	}
	return scan(text, outline, error) < 0 ? nullptr : parse(text, error);
}
