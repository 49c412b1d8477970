# shellcheck shell=bash
# Completes from the binary's own --help, so it always fits the installed version.

_offcpu_flame_offer() {
	mapfile -t COMPREPLY < <(compgen "$@" -- "$cur")
}

_offcpu_flame_value() {
	case $1 in
	PID*) _pids ;;
	FILE) _filedir ;;
	DIR | PATH) _filedir -d ;;
	esac
	[[ $prev != --comm ]] || _pnames
}

_offcpu_flame() {
	local cur prev words cword help commands command='' options value i
	_init_completion || return

	help=$("$1" --help 2>/dev/null)
	commands=$(sed -nE 's/^  ([a-z]+)  .*/\1/p' <<<"$help")
	if ((cword > 1)) && grep -qxFe "${words[1]}" <<<"$commands"; then
		command=${words[1]}
		help=$("$1" "$command" --help 2>/dev/null)
	fi
	for ((i = 1; i < cword; i++)); do
		if [[ ${words[i]} == -- ]]; then
			_command_offset $((i + 1))
			return
		fi
	done

	# One line for each spelling: the option, then the name of its value if it takes one.
	options=$(sed -nE 's/^(  (-.), |      )(--[^ ]+)( [^ ]+)?.*/\3\4\n\2\4/p' <<<"$help" | grep '^-')
	value=$(awk -v option="$prev" '$1 == option { print $2 }' <<<"$options")
	if [[ $value ]]; then
		_offcpu_flame_value "$value"
	elif [[ $cur == -* ]]; then
		_offcpu_flame_offer -W "--help $(cut -d ' ' -f 1 <<<"$options")"
	elif ((cword == 1)); then
		_offcpu_flame_offer -W "$commands"
	elif [[ $command == hist ]] && ((cword == 2)); then
		_offcpu_flame_offer -W 'bio offcpu runq syscall'
	elif [[ $command == render || $command == diff ]]; then
		_filedir
	fi
}

complete -F _offcpu_flame offcpu-flame
