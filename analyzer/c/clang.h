// libclang, loaded when it is first needed. `clang.getCursorKind` stands for `clang_getCursorKind`.
#pragma once

#include "base/arena.h"

#include <clang-c/Index.h>

// clang-format off
#define CLANG_FUNCTIONS(X)                                                                                             \
  X(createIndex) X(parseTranslationUnit2) X(disposeTranslationUnit) X(getTranslationUnitCursor) X(visitChildren)       \
  X(getCString) X(disposeString) X(getNumDiagnostics) X(getDiagnostic) X(getDiagnosticSeverity)                        \
  X(getDiagnosticSpelling) X(getDiagnosticLocation) X(getFile) X(getFileContents) X(getFileLocation) X(File_isEqual)   \
  X(getCursorLocation) X(getCursorExtent) X(getRangeStart) X(getRangeEnd) X(getRange) X(equalLocations) X(tokenize)    \
  X(getTokenLocation) X(disposeTokens) X(getCursorSpelling) X(getCursorUSR) X(getCursorType) X(getCursorResultType)    \
  X(getCursorReferenced) X(getCursorDefinition) X(getCursorSemanticParent) X(getCursorLinkage) X(getNullCursor)        \
  X(isCursorDefinition) X(isExpression) X(isInvalid) X(isInvalidDeclaration) X(hashCursor) X(Cursor_getNumArguments)   \
  X(Cursor_getArgument) X(Cursor_getVarDeclInitializer) X(Cursor_hasVarDeclGlobalStorage) X(Cursor_Evaluate)           \
  X(EvalResult_getKind) X(EvalResult_getAsDouble) X(EvalResult_getAsLongLong) X(EvalResult_dispose)                    \
  X(getEnumConstantDeclValue) X(getCanonicalType) X(getPointeeType) X(getArrayElementType) X(getTypeDeclaration)       \
  X(getTypeSpelling) X(isConstQualifiedType) X(getArgType) X(Type_getTemplateArgumentAsType) X(Type_visitFields)       \
  X(CXXMethod_isStatic) X(CXXMethod_isVirtual) X(CXXMethod_isConst) X(CXXMethod_isDefaulted)                           \
  X(CXXConstructor_isCopyConstructor) X(CXXConstructor_isMoveConstructor) X(getSpecializedCursorTemplate)              \
  X(getAllSkippedRanges) X(getTypedefDeclUnderlyingType)
// clang-format on

#define CLANG_MEMBER(name) __typeof__(clang_##name) *name; // NOLINT(bugprone-macro-parentheses)
typedef struct {
  CLANG_FUNCTIONS(CLANG_MEMBER)
} Clang;

extern Clang clang;

// Looks where the variable RANKLINT_LIBCLANG says, or else in the active Python or conda environment, beside ranklint
// and in the system's folders. Returns the problem, or NULL.
const char *clang_load(Arena *arena);
// The folder of the headers that come with a compiler, such as <stddef.h>; or NULL. PyPI's libclang has none.
const char *clang_compiler_headers(Arena *arena);
// Copies the string and disposes of it.
const char *clang_text(Arena *arena, CXString string);
