// The functions of libclang that we call: each one's result, its name after "clang_", and its parameters.
#pragma once

#define CLANG_FUNCTIONS(X)                                                                                             \
  X(CXIndex, createIndex, int, int)                                                                                    \
  X(enum CXErrorCode, parseTranslationUnit2, CXIndex, const char *, const char *const *, int, struct CXUnsavedFile *,  \
    unsigned, unsigned, CXTranslationUnit *)                                                                           \
  X(int, saveTranslationUnit, CXTranslationUnit, const char *, unsigned)                                               \
  X(void, disposeTranslationUnit, CXTranslationUnit)                                                                   \
  X(CXCursor, getTranslationUnitCursor, CXTranslationUnit)                                                             \
  X(unsigned, visitChildren, CXCursor, CXCursorVisitor, CXClientData)                                                  \
  X(const char *, getCString, CXString)                                                                                \
  X(void, disposeString, CXString)                                                                                     \
  X(unsigned, getNumDiagnostics, CXTranslationUnit)                                                                    \
  X(CXDiagnostic, getDiagnostic, CXTranslationUnit, unsigned)                                                          \
  X(enum CXDiagnosticSeverity, getDiagnosticSeverity, CXDiagnostic)                                                    \
  X(CXString, getDiagnosticSpelling, CXDiagnostic)                                                                     \
  X(CXSourceLocation, getDiagnosticLocation, CXDiagnostic)                                                             \
  X(CXDiagnosticSet, getChildDiagnostics, CXDiagnostic)                                                                \
  X(unsigned, getNumDiagnosticsInSet, CXDiagnosticSet)                                                                 \
  X(CXDiagnostic, getDiagnosticInSet, CXDiagnosticSet, unsigned)                                                       \
  X(CXFile, getFile, CXTranslationUnit, const char *)                                                                  \
  X(const char *, getFileContents, CXTranslationUnit, CXFile, size_t *)                                                \
  X(void, getFileLocation, CXSourceLocation, CXFile *, unsigned *, unsigned *, unsigned *)                             \
  X(int, File_isEqual, CXFile, CXFile)                                                                                 \
  X(CXSourceLocation, getCursorLocation, CXCursor)                                                                     \
  X(CXSourceRange, getCursorExtent, CXCursor)                                                                          \
  X(CXSourceLocation, getRangeStart, CXSourceRange)                                                                    \
  X(CXSourceLocation, getRangeEnd, CXSourceRange)                                                                      \
  X(CXSourceRange, getRange, CXSourceLocation, CXSourceLocation)                                                       \
  X(unsigned, equalLocations, CXSourceLocation, CXSourceLocation)                                                      \
  X(void, tokenize, CXTranslationUnit, CXSourceRange, CXToken **, unsigned *)                                          \
  X(CXSourceLocation, getTokenLocation, CXTranslationUnit, CXToken)                                                    \
  X(void, disposeTokens, CXTranslationUnit, CXToken *, unsigned)                                                       \
  X(CXString, getCursorSpelling, CXCursor)                                                                             \
  X(CXString, getCursorUSR, CXCursor)                                                                                  \
  X(CXType, getCursorType, CXCursor)                                                                                   \
  X(CXType, getCursorResultType, CXCursor)                                                                             \
  X(CXCursor, getCursorReferenced, CXCursor)                                                                           \
  X(CXCursor, getCursorDefinition, CXCursor)                                                                           \
  X(CXCursor, getCursorSemanticParent, CXCursor)                                                                       \
  X(CXCursor, getNullCursor, void)                                                                                     \
  X(unsigned, isCursorDefinition, CXCursor)                                                                            \
  X(unsigned, isExpression, enum CXCursorKind)                                                                         \
  X(unsigned, isInvalid, enum CXCursorKind)                                                                            \
  X(unsigned, hashCursor, CXCursor)                                                                                    \
  X(int, Cursor_getNumArguments, CXCursor)                                                                             \
  X(CXCursor, Cursor_getArgument, CXCursor, unsigned)                                                                  \
  X(CXCursor, Cursor_getVarDeclInitializer, CXCursor)                                                                  \
  X(int, Cursor_hasVarDeclGlobalStorage, CXCursor)                                                                     \
  X(CXEvalResult, Cursor_Evaluate, CXCursor)                                                                           \
  X(CXEvalResultKind, EvalResult_getKind, CXEvalResult)                                                                \
  X(double, EvalResult_getAsDouble, CXEvalResult)                                                                      \
  X(long long, EvalResult_getAsLongLong, CXEvalResult)                                                                 \
  X(void, EvalResult_dispose, CXEvalResult)                                                                            \
  X(CXType, getCanonicalType, CXType)                                                                                  \
  X(CXType, getPointeeType, CXType)                                                                                    \
  X(CXType, getArrayElementType, CXType)                                                                               \
  X(CXCursor, getTypeDeclaration, CXType)                                                                              \
  X(CXString, getTypeSpelling, CXType)                                                                                 \
  X(unsigned, isConstQualifiedType, CXType)                                                                            \
  X(CXType, getArgType, CXType, unsigned)                                                                              \
  X(CXType, Type_getTemplateArgumentAsType, CXType, unsigned)                                                          \
  X(unsigned, Type_visitFields, CXType, CXFieldVisitor, CXClientData)                                                  \
  X(unsigned, CXXMethod_isStatic, CXCursor)                                                                            \
  X(unsigned, CXXMethod_isVirtual, CXCursor)                                                                           \
  X(unsigned, CXXMethod_isConst, CXCursor)                                                                             \
  X(unsigned, CXXMethod_isDefaulted, CXCursor)                                                                         \
  X(unsigned, CXXConstructor_isCopyConstructor, CXCursor)                                                              \
  X(unsigned, CXXConstructor_isMoveConstructor, CXCursor)                                                              \
  X(CXCursor, getSpecializedCursorTemplate, CXCursor)                                                                  \
  X(CXSourceRangeList *, getAllSkippedRanges, CXTranslationUnit)
