def in_order: reduce .[] as $each ([]; if index([$each]) then . else . + [$each] end);
def numbers_of: map(tonumber? // empty) | sort;
def median: (.[(length - 1) / 2 | floor] + .[length / 2 | floor]) / 2;
def short: if . == 0 then 0 else pow(10; [2 - (log10 | floor), 0] | max) as $scale | (. * $scale | round) / $scale end;

def cell($base):
	numbers_of as $numbers
	| (map(select((tonumber? // null) == null)) | unique)
	+ if $numbers == [] then [] else [
		($numbers | median | short | tostring)
		+ if ($numbers | length) > 1 then " (\($numbers[0] | short)-\($numbers[-1] | short))" else "" end
	] end
	| join(", ")
	+ if $base and $base > 0 and $numbers != [] then " **\($numbers | median / $base | short)x**" else "" end;

[inputs | split("\t")] as $samples
| ($samples | map(.[1]) | in_order) as $columns
| "| | \($columns | join(" | ")) |",
	"|---|\($columns | map("---|") | add)",
	($samples | map(.[0]) | in_order | .[] as $row
		| ($columns | map(. as $column | $samples | map(select(.[0] == $row and .[1] == $column) | .[2]))) as $cells
		| ($cells[0] | numbers_of | if . == [] then null else median end) as $base
		| "| \($row) | \([$cells[0] | cell(null)] + ($cells[1:] | map(cell($base))) | join(" | ")) |")
