;; Waits for the finding in the current buffer, prints it, applies its fix, and saves.  -*- lexical-binding: t -*-
(require 'eglot)

(defun wait-for (count)
  (with-timeout (60 (error "No %d diagnostics" count))
    (while (/= (length (flymake-diagnostics)) count)
      (accept-process-output nil 0.05)
      (flymake-start))))

(apply #'eglot (eglot--guess-contact))
(wait-for 1)
(let ((found (car (flymake-diagnostics))))
  (princ (flymake-diagnostic-text found))
  (cl-letf (((symbol-function 'completing-read) (lambda (_prompt choices &rest _) (caar choices)))
            (last-nonmenu-event ?\r) ; from the keyboard, so no menu
            (eglot-confirm-server-initiated-edits nil))
    (eglot-code-actions (flymake-diagnostic-beg found) (flymake-diagnostic-end found) "quickfix" t)))
(save-buffer)
