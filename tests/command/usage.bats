#!/usr/bin/env bats
# What rnbd-tool does before it needs a daemon.
# shellcheck disable=SC2154

bats_require_minimum_version 1.5.0

words() {
	rnbd-tool --complete "$@" | cut -f1
}

all_verbs() {
	local word second

	for word in $(words ''); do
		if [[ $(rnbd-tool "$word" --help) == *Commands:* ]]; then
			for second in $(words "$word" ''); do echo "$word $second"; done
		else
			echo "$word"
		fi
	done
}

usage_error() {
	run -2 --separate-stderr rnbd-tool "${@:2}"
	[[ $stderr == *"$1"* && -z $output ]]
}

@test "every verb has help with examples, and the man page has every verb and option" {
	manual=$(<"$BATS_TEST_DIRNAME/../../man/rnbd-tool.8.scd")
	mapfile -t verbs < <(all_verbs)
	((${#verbs[@]} >= 18))

	for verb in "${verbs[@]}"; do
		read -ra verb_words <<<"$verb"
		[[ $(rnbd-tool "${verb_words[@]}" --help) == *$'Examples:\n  rnbd-tool '"$verb"* ]]
		for term in "$verb" $(words "${verb_words[@]}" --); do
			[[ $manual == *"*$term*"* ]] || { echo "the man page lacks $term" && false; }
		done
	done
}

@test "a slip of the finger gets a suggestion" {
	usage_error "Did you mean 'list'?" lsit
	usage_error "Did you mean 'reconnect'?" session reconect s
	usage_error "Did you mean '--name'?" map s r --nmae x
	usage_error "Did you mean 'state'?" list -o name,stat
}

@test "bad usage names what is wrong" {
	usage_error 'REMOTE is missing' map server
	usage_error "'b' is one argument too many" show a b
	usage_error '--name needs a value' map s r --name
	usage_error '--force takes no value' unmap db --force=no
	usage_error 'list has no option --force' list --force
	usage_error '--name is given twice' map s r --name a --name b
	usage_error "See 'rnbd-tool path --help'" path
	usage_error 'not a valid size' resize db 1GB
	usage_error 'cannot have the size 0' resize db 0
	usage_error '\xff' show $'\xff'
}

@test "with --json, bad usage is one JSON value too" {
	run -2 --separate-stderr rnbd-tool frobnicate --json
	[[ $(jq -r .error.code <<<"$output") == invalid ]]
	run -2 --separate-stderr rnbd-tool map s /dev/a $'/dev/"\xff' --bogus --json
	[[ $(jq -c 'map([.name, .changed, .device, .error.code])' <<<"$output") == '[["a",false,null,"invalid"],["\"\\xff",false,null,"invalid"]]' ]]
}

@test "output that cannot be written is a failure" {
	run -1 sh -c 'rnbd-tool --help >/dev/full'
}

@test "options, their values and columns complete" {
	[[ $(words map --pol | xargs) == '--policy --poll-queues' ]]
	[[ $(words map --access m) == migration ]]
	[[ $(words session set --policy=r) == --policy=round-robin ]]
	[[ $(words list -o name,ker) == name,kernel_device ]]
}
