// As much of libclang's stable C interface as we use, so that building needs none of LLVM's headers.
// tests/c/test_clang_interface.py compares every number and layout with the real ones.
#pragma once

typedef void *CXIndex, *CXFile, *CXDiagnostic, *CXDiagnosticSet, *CXEvalResult, *CXClientData;
typedef struct CXTranslationUnitImpl *CXTranslationUnit;

enum CXCursorKind {
  CXCursor_UnexposedDecl = 1,
  CXCursor_StructDecl = 2,
  CXCursor_UnionDecl = 3,
  CXCursor_ClassDecl = 4,
  CXCursor_FieldDecl = 6,
  CXCursor_EnumConstantDecl = 7,
  CXCursor_FunctionDecl = 8,
  CXCursor_VarDecl = 9,
  CXCursor_ParmDecl = 10,
  CXCursor_CXXMethod = 21,
  CXCursor_Namespace = 22,
  CXCursor_LinkageSpec = 23,
  CXCursor_Constructor = 24,
  CXCursor_ConversionFunction = 26,
  CXCursor_NonTypeTemplateParameter = 28,
  CXCursor_CXXBaseSpecifier = 44,
  CXCursor_MemberRef = 47,
  CXCursor_UnexposedExpr = 100,
  CXCursor_DeclRefExpr = 101,
  CXCursor_MemberRefExpr = 102,
  CXCursor_CallExpr = 103,
  CXCursor_StringLiteral = 109,
  CXCursor_ParenExpr = 111,
  CXCursor_UnaryOperator = 112,
  CXCursor_ArraySubscriptExpr = 113,
  CXCursor_BinaryOperator = 114,
  CXCursor_CompoundAssignOperator = 115,
  CXCursor_ConditionalOperator = 116,
  CXCursor_CompoundLiteralExpr = 118,
  CXCursor_InitListExpr = 119,
  CXCursor_StmtExpr = 121,
  CXCursor_GNUNullExpr = 123,
  CXCursor_CXXNullPtrLiteralExpr = 131,
  CXCursor_CXXThisExpr = 132,
  CXCursor_CXXThrowExpr = 133,
  CXCursor_CXXNewExpr = 134,
  CXCursor_UnaryExpr = 136,
  CXCursor_LambdaExpr = 144,
  CXCursor_UnexposedStmt = 200,
  CXCursor_LabelStmt = 201,
  CXCursor_CompoundStmt = 202,
  CXCursor_CaseStmt = 203,
  CXCursor_DefaultStmt = 204,
  CXCursor_IfStmt = 205,
  CXCursor_SwitchStmt = 206,
  CXCursor_WhileStmt = 207,
  CXCursor_DoStmt = 208,
  CXCursor_ForStmt = 209,
  CXCursor_GotoStmt = 210,
  CXCursor_ContinueStmt = 212,
  CXCursor_BreakStmt = 213,
  CXCursor_ReturnStmt = 214,
  CXCursor_CXXTryStmt = 224,
  CXCursor_CXXForRangeStmt = 225,
  CXCursor_DeclStmt = 231,
};

enum CXTypeKind {
  CXType_Void = 2,
  CXType_Bool = 3,
  CXType_Int128 = 20,
  CXType_Float = 21,
  CXType_LongDouble = 23,
  CXType_NullPtr = 24,
  CXType_Float16 = 32,
  CXType_Pointer = 101,
  CXType_LValueReference = 103,
  CXType_RValueReference = 104,
  CXType_Record = 105,
  CXType_Enum = 106,
  CXType_FunctionProto = 111,
  CXType_ConstantArray = 112,
  CXType_IncompleteArray = 114,
  CXType_VariableArray = 115,
};

enum CXErrorCode { CXError_Success = 0 };
enum CXDiagnosticSeverity { CXDiagnostic_Error = 3 };
enum CXChildVisitResult { CXChildVisit_Continue = 1 };
enum CXVisitorResult { CXVisit_Continue = 1 };
enum {
  CXTranslationUnit_DetailedPreprocessingRecord = 1,
  CXTranslationUnit_Incomplete = 2,
  CXTranslationUnit_ForSerialization = 16,
  CXTranslationUnit_SkipFunctionBodies = 64,
  CXTranslationUnit_KeepGoing = 512
};
typedef enum { CXEval_Int = 1, CXEval_Float = 2 } CXEvalResultKind;

// These are passed by value, and what they hold besides their kind is libclang's own business.
typedef struct {
  enum CXCursorKind kind;
  int number;
  const void *pointers[3];
} CXCursor;

typedef struct {
  enum CXTypeKind kind;
  const void *pointers[2];
} CXType;

typedef struct {
  const void *pointer;
  unsigned number;
} CXString;

typedef struct {
  const void *pointers[2];
  unsigned number;
} CXSourceLocation;

typedef struct {
  const void *pointers[2];
  unsigned numbers[2];
} CXSourceRange;

typedef struct {
  unsigned numbers[4];
  const void *pointer;
} CXToken;

typedef struct {
  unsigned count;
  CXSourceRange *ranges;
} CXSourceRangeList;

struct CXUnsavedFile {
  const char *Filename, *Contents;
  unsigned long Length;
};

typedef enum CXChildVisitResult (*CXCursorVisitor)(CXCursor cursor, CXCursor parent, CXClientData data);
typedef enum CXVisitorResult (*CXFieldVisitor)(CXCursor field, CXClientData data);
