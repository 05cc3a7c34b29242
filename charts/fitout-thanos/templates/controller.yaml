{{ include "fitout.controller" . }}
