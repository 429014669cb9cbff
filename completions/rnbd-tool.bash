# bash completion for rnbd-tool. The program itself knows the candidates.
# shellcheck shell=bash

_rnbd_tool() {
	local -a words
	local line=${COMP_LINE:0:COMP_POINT} candidate

	# Not COMP_WORDS: bash splits those at the @ : and = of session names, addresses and options.
	read -ra words <<<"$line"
	[[ $line == *[[:space:]] ]] && words+=('')

	# Readline replaces only $2, the part after the last such character.
	local kept=${words[-1]%"$2"}
	COMPREPLY=()
	while IFS=$'\t' read -r candidate _; do
		printf -v candidate %q "${candidate#"$kept"}"
		COMPREPLY+=("${candidate//\\,/,}")
	done < <("$1" --complete "${words[@]:1}" 2>/dev/null)
	[[ ${COMPREPLY[0]:-} != */ ]] || compopt -o nospace
}

complete -F _rnbd_tool rnbd-tool
