;;; ranklint.el --- ranklint's language server, for Eglot  -*- lexical-binding: t -*-

;; Load this from your init file, and run M-x eglot. Eglot runs one server for each mode, so this one takes the place
;; of any other for these modes.

(with-eval-after-load 'eglot
  (add-to-list 'eglot-server-programs
               '((python-mode python-ts-mode c-mode c-ts-mode c++-mode c++-ts-mode) . ("ranklint" "server"))))
