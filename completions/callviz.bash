# bash completion for callviz

_callviz_flags='--lines -q --quiet --relative --color-nodes-by-selftime --colour-nodes-by-selftime
    --no-header --full-names -s --strip -w --wrap --show-samples --compare --repeats
    --compare-shares --compare-only-slower --compare-only-faster --compare-color-by-difference -h
    --help --version --inline --no-inline --fold-system --no-fold --source'
_callviz_valued='-f --format --metric --thread --total -o --output -T --type --list-functions -n
    --node-thres -e --edge-thres --max-nodes --view --fit -z --root -l --leaf --depth -p --path --focus
    --ignore --hide --hide-module -c --colormap --theme --print-theme --color-by --skew
    --direction --title --node-label --time-format --dpi --layout-timeout --baseline
    --baseline-exe --compare-tolerance --fail-above --fail-floor --with --duration --runs
    --symbol-path --fold --group-by --function --source-path'

_callviz_takes_value() {
    [[ " $_callviz_valued " == *[[:space:]]"$1"[[:space:]]* ]]
}

# _callviz_offer WORD COMPGEN-OPTION...
_callviz_offer() {
    mapfile -t -O "${#COMPREPLY[@]}" COMPREPLY < <(compgen "${@:2}" -- "$1")
}

_callviz_value() {
    local themes='report dark color pink gray bw print' words=
    case $1 in
    -f | --format)
        words='prof gprof gmon perf callgrind collapse folded pstats pprof json callviz sample trace
            trace-log dtrace hprof sysprof sleepy xperf axe gperftools chrome cpuprofile bpf'
        ;;
    --group-by) words='module file scope' ;;
    --total) words='callratios callstacks' ;;
    -T | --type) words='dot png svg pdf html md csv json folded pprof top tree source callers' ;;
    --view) words='graph flame' ;;
    --fit) words='a4 letter slide none' ;;
    --print-theme) words=$themes ;;
    --color-by) words='self total calls' ;;
    --direction) words='TB LR' ;;
    --node-label) words='self-time self-time-percentage total-time total-time-percentage' ;;
    --with) words='sample gmon trace perf callgrind' ;;
    -c | --colormap | --theme)
        words=$themes
        _callviz_offer "$2" -f
        ;;
    -o | --output | -p | --path | --symbol-path | --source-path | --baseline | --baseline-exe)
        _callviz_offer "$2" -f
        ;;
    esac
    _callviz_offer "$2" -W "$words"
}

# Prints the index of the word after which callviz reads no more options, if the cursor is past it.
_callviz_end_of_options() {
    local i word
    for ((i = 1; i < COMP_CWORD; i++)); do
        word=${COMP_WORDS[i]}
        if [[ $word == -- ]]; then
            echo "$i"
            return
        elif _callviz_takes_value "$word"; then
            ((i++))
            while [[ ${COMP_WORDS[i]-} == = || ${COMP_WORDS[i + 1]-} == = ]]; do ((i++)); done
        elif [[ ${COMP_WORDS[1]} == run && $i -gt 1 && $word != -* ]]; then
            echo "$i"
            return
        fi
    done
}

_callviz() {
    local word=${COMP_WORDS[COMP_CWORD]} previous=${COMP_WORDS[COMP_CWORD - 1]} end
    end=$(_callviz_end_of_options)
    COMPREPLY=()
    # Bash splits --option=value into three words.
    if [[ $word == = ]]; then
        word=
    elif [[ $previous == = ]]; then
        previous=${COMP_WORDS[COMP_CWORD - 2]}
    fi

    if [[ -z $end ]] && _callviz_takes_value "$previous"; then
        _callviz_value "$previous" "$word"
    elif [[ -z $end && $word == -[Tf]* ]]; then
        _callviz_value "${word:0:2}" "${word:2}"
        COMPREPLY=("${COMPREPLY[@]/#/${word:0:2}}")
    elif [[ -z $end && $word == -* ]]; then
        _callviz_offer "$word" -W "$_callviz_flags $_callviz_valued"
    elif [[ ${COMP_WORDS[1]} == run && $COMP_CWORD -gt 1 && (-z $end || $previous == --) ]]; then
        _callviz_offer "$word" -c
    else
        ((COMP_CWORD == 1)) && _callviz_offer "$word" -W run
        _callviz_offer "$word" -f
    fi
}

complete -o filenames -F _callviz callviz
