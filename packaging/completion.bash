# shellcheck shell=bash
# Completion for lwstune. Commands and options are read from its --help, so they never go stale.
_lwstune() {
  local word=${COMP_WORDS[COMP_CWORD]} command=("${COMP_WORDS[0]}") words help
  if ((COMP_CWORD > 1)); then command+=("${COMP_WORDS[1]}"); fi
  if ((COMP_CWORD > 2)) && [[ ${COMP_WORDS[1]} = db ]]; then command+=("${COMP_WORDS[2]}"); fi
  help=$("${command[@]}" --help 2> /dev/null)
  case ${COMP_WORDS[COMP_CWORD - 1]},${command[1]:-},$word in
    --mode,*) words='rapid normal exhaustive' ;;
    --cores,*) words='big little all' ;;
    --via,*) words='auto layer stand-in preload' ;;
    --layout,*) words='nchw nhwc' ;;
    --format,history,*) words='text json' ;;
    --format,db,*) words='c acl' ;;
    --format,*) words='text markdown json junit' ;;
    --device,*) words='cpu' ;;
    *,*,-*) words=$(sed -n 's/^  \(-[^ ]*\).*/\1/p' <<< "$help" | tr , ' ') ;;
    run,run,*) words=$("${command[0]}" list | sed -n '2,/^$/s/ .*//p') ;;
    check,check,* | tune,tune,* | bench,bench,*) words='quick networks large awkward permute' && compopt -o filenames 2> /dev/null ;;
    *) words=$(sed -n '/^Subcommands:/,/^$/s/^  \([a-z]*\) .*/\1/p' <<< "$help") ;;
  esac
  mapfile -t COMPREPLY < <(
    compgen -W "$words" -- "$word"
    if [[ $words = quick* ]]; then compgen -f -- "$word"; fi
  )
}
complete -o default -F _lwstune lwstune
