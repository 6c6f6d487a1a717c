// The one program form that all stages after a front end read. Nodes never change once they are made.
#pragma once

#include "base/name.h"
#include "source/source.h"

typedef struct Node Node;
typedef struct Function Function;

typedef struct {
  const Node **items;
  unsigned count;
} Nodes;

// Each comment names the member of Node's union that the kind uses.
typedef enum {
  NODE_UNKNOWN,            // an expression or statement that we do not model, or that did not parse
  NODE_NONE,               //
  NODE_BOOL,               // number
  NODE_NUMBER,             // number
  NODE_STRING,             // name: the text between the quotes, cut at IR_LONGEST_STRING bytes
  NODE_FORMAT,             // items: an f-string's pieces, as strings and expressions
  NODE_NAME,               // name
  NODE_INTRINSIC,          // name: a function of the interpreter's own, which a front end calls
  NODE_ATTRIBUTE,          // attribute
  NODE_INDEX,              // pair: left[right]; several subscripts are a tuple
  NODE_SLICE,              // items: always three, NODE_NONE where one is left out
  NODE_CALL,               // call
  NODE_KEYWORD,            // attribute: the argument `name=object`
  NODE_STAR,               // operand: `*x` as an argument, an element or a target
  NODE_DOUBLE_STAR,        // operand: `**x` as an argument or in a dict
  NODE_UNARY,              // op, operand
  NODE_BINARY,             // op, pair: also `and`, `or` and comparisons; `a < b < c` is `a < b and b < c`
  NODE_CONDITIONAL,        // branch: `then if test else otherwise`
  NODE_NAMED,              // pair: `left := right`
  NODE_LAMBDA,             // function, whose body is one NODE_RETURN
  NODE_TUPLE,              // items
  NODE_LIST,               // items; a set is a list too
  NODE_DICT,               // items: NODE_ENTRY or NODE_DOUBLE_STAR
  NODE_ENTRY,              // pair: key and value
  NODE_COMPREHENSION,      // operand: nested NODE_FOR and NODE_IF, with one NODE_COLLECT innermost
  NODE_DICT_COMPREHENSION, // the same, and what it collects is a NODE_ENTRY
  NODE_COLLECT,            // operand: the element that a comprehension adds
  NODE_YIELD,              // operand, NODE_NONE for a bare one
  NODE_YIELD_FROM,         // operand

  // Statements. An expression may stand as a statement too.
  NODE_BLOCK,    // items; `pass`, `del name`, `assert` and docstrings leave nothing in it
  NODE_ASSIGN,   // assign
  NODE_DECLARE,  // name: `name: type` with no value
  NODE_DELETE,   // operand: an attribute or an item
  NODE_UPDATE,   // op, pair: `left op= right`
  NODE_IF,       // branch: `otherwise` may be NULL; `elif` and `match` are nested ones
  NODE_WHILE,    // loop: `source` is the test
  NODE_FOR,      // loop
  NODE_WITH,     // loop: `with source as target: body`; one node per item, and `target` may be NULL
  NODE_TRY,      // attempt
  NODE_RETURN,   // operand, NODE_NONE for a bare one
  NODE_RAISE,    // operand, NODE_NONE for a bare one
  NODE_BREAK,    //
  NODE_CONTINUE, //
  NODE_GLOBAL,   // name: one node per name
  NODE_NONLOCAL, // name: one node per name
  NODE_IMPORT,   // import: one node per imported name
  NODE_FUNCTION, // function
  NODE_CLASS,    // class_
} NodeKind;

enum { IR_LONGEST_STRING = 96 };
// No module or function body is deeper than this, so a walk may recurse. What would be is a NODE_UNKNOWN.
enum { IR_DEEPEST = 500 };

typedef enum {
  OP_NONE,
  OP_ADD,
  OP_SUBTRACT,
  OP_MULTIPLY,
  OP_DIVIDE,
  OP_FLOOR_DIVIDE,
  OP_MODULO,
  OP_POWER,
  OP_MATMUL,
  OP_BIT_AND,
  OP_BIT_OR,
  OP_BIT_XOR,
  OP_SHIFT_LEFT,
  OP_SHIFT_RIGHT,
  OP_AND,
  OP_OR,
  OP_EQUAL,
  OP_NOT_EQUAL,
  OP_LESS,
  OP_LESS_EQUAL,
  OP_GREATER,
  OP_GREATER_EQUAL,
  OP_IS,
  OP_IS_NOT,
  OP_IN,
  OP_NOT_IN,
  OP_NOT,
  OP_NEGATE,
  OP_INVERT, // unary; a unary plus, `await` and parentheses leave only their operand
} Operator;

typedef struct {
  const Node *target; // NULL where the statement binds no name
  const Node *source, *body;
  const Node *otherwise; // may be NULL
} LoopParts;

struct Node {
  NodeKind kind;
  Operator op;
  Span span;
  union {
    struct {
      double number;
      Name constant_name; // of the macro or the enumerator that a number in C came from, or NULL
    };
    struct {
      Name name;
      Name annotation; // of a declaration: the dotted name of its class, or NULL
    };
    const Node *operand;
    Nodes items;
    Function *function;
    LoopParts loop;
    struct {
      const Node *object;
      Name name;
    } attribute;
    struct {
      const Node *left, *right;
    } pair;
    struct {
      const Node *callee;
      Nodes arguments;
    } call;
    struct {
      const Node *test, *then, *otherwise;
    } branch;
    struct {
      Nodes targets;
      const Node *value;
      Name annotation;
    } assign;
    // `handlers` holds one block per `except`; `otherwise` and `finally` may be NULL.
    struct {
      const Node *body, *otherwise, *finally;
      Nodes handlers;
      bool only_for_imports; // all that they catch is a failed import
    } attempt;
    // `import a.b`:        module "a.b", member NULL, binds "a", binds_root
    // `import a.b as c`:   module "a.b", member NULL, binds "c"
    // `from ..a import b`: module "a", level 2, member "b", binds "b"; `from . import b` has module ""
    // `from a import *`:   module "a", member "*", binds NULL
    struct {
      Name module, member, binds;
      unsigned level;
      bool binds_root;
    } import;
    // `bases` leaves out keywords such as `metaclass=`.
    struct {
      Name name;
      Nodes bases, decorators;
      const Node *body;
    } class_;
  };
};

typedef enum { PARAMETER_PLAIN, PARAMETER_KEYWORD_ONLY, PARAMETER_REST, PARAMETER_KEYWORDS } ParameterKind;

typedef struct {
  Name name;
  ParameterKind kind;
  const Node *fallback; // the default value, or NULL
  Name annotation;
} Parameter;

// What a call needs. A front end may put off making it until the first call.
typedef struct {
  const Parameter *parameters;
  unsigned parameter_count;
  const Node *body;
  bool is_generator;
  Name annotation; // of its result
} Code;

struct Function {
  Name name;
  Span span; // from `def` to the end of the body
  Nodes decorators;
  const Code *(*code)(Function *function); // never returns NULL; safe to call from any thread
};

// A parsed file.
typedef struct {
  const Source *source;
  const Node *body; // a NODE_BLOCK
  bool is_snippet;  // it looks cut out of a program
} Module;
