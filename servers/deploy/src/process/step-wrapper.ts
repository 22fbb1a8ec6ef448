/** How long a step has between SIGTERM and SIGKILL. */
export const GRACE_SECONDS = 2;

/** Starts the line that ends a step's output. */
export const END_MARK = '\x1e';

/**
 * Runs a command as a step, here or over SSH. It is started as the leader of a process group, with
 * the arguments MARK SECONDS TOKEN COMMAND…, and needs only a POSIX shell.
 *
 * Its output starts with a mark, since a login may print a greeting first. A login without PAM, like a
 * client that strips variables, leaves out the XDG_RUNTIME_DIR that `systemctl --user` needs.
 *
 * A watchdog inside the group ends it when the time is up or the TOKEN file goes. So the limit holds
 * with nobody watching, and a later deployment can end the step without trusting an old process id.
 *
 * A service that the command starts in the background keeps the output open. So the end is marked in
 * the output itself, and the relays go on draining it once the reader has left. The first shell is ended
 * then, because sshd would count it against the few sessions that it allows on a connection. The
 * pipeline has a subshell of its own, so that this cannot happen before the relays have started.
 */
export const STEP_WRAPPER = `
sd_mark=$1 sd_left=$2 sd_token=$3
shift 3
printf "\\036%s:" "$sd_mark"
[ -n "$XDG_RUNTIME_DIR" ] || { sd_dir=/run/user/$(id -u) && [ -d "$sd_dir" ] && export XDG_RUNTIME_DIR="$sd_dir"; } 2>/dev/null
[ -z "$sd_token" ] || { { [ -d "\${sd_token%/*}" ] || mkdir -p "\${sd_token%/*}"; } && : >"$sd_token"; } || exit
(
  while [ "$sd_left" -gt 0 ] && { [ -z "$sd_token" ] || [ -e "$sd_token" ]; }; do
    sleep 1
    sd_left=$((sd_left - 1))
  done
  trap "" TERM
  kill -TERM 0
  sleep ${GRACE_SECONDS}
  rm -f "$sd_token"
  kill -KILL 0
) </dev/null >/dev/null 2>&1 &
sd_watchdog=$!
relay() { trap "" TERM; cat 2>/dev/null || exec cat >/dev/null 2>&1; }
({
  {
    "$@" 3>&-
    sd_code=$?
    kill "$sd_watchdog" 2>/dev/null
    [ -z "$sd_token" ] || rm -f "$sd_token"
    printf "\\036%s %s;" "$sd_mark" "$sd_code"
    printf "\\036%s %s;" "$sd_mark" "$sd_code" >&2
    kill $$
  } 2>&1 1>&3 | relay >&2 3>&-
} 3>&1 | relay)
exit
`;

/** Ends every step whose token is in the folder $1, and waits until their watchdogs have acted. */
export const END_STEPS = `
set -- "$1"/*
[ -e "$1" ] || exit 0
rm -f "$@"
sleep ${GRACE_SECONDS + 2}
`;

/** A step's stdout from its start mark on. */
export async function* fromStartMark(
  stream: AsyncIterable<Uint8Array>,
  mark: string,
): AsyncGenerator<Uint8Array> {
  const start = `${END_MARK}${mark}:`;
  let before: Buffer | undefined = Buffer.alloc(0);
  for await (const chunk of stream) {
    if (!before) {
      yield chunk;
      continue;
    }
    const seen: Buffer = Buffer.concat([before.subarray(-start.length), chunk]);
    const at = seen.indexOf(start);
    before = at < 0 ? seen : undefined;
    if (at >= 0) yield seen.subarray(at + start.length);
  }
}

/** Passes on a step's output up to its end mark, and gives the exit code that the mark carries. */
export async function readToMark(
  stream: AsyncIterable<Uint8Array>,
  mark: string,
  emit: (text: string) => void,
): Promise<number | undefined> {
  const ending = new RegExp(`${END_MARK}${mark} (\\d+);`);
  const longest = `${END_MARK}${mark} 255;`.length;
  const decoder = new TextDecoder();
  let held = '';
  for await (const chunk of stream) {
    const text = held + decoder.decode(chunk, { stream: true });
    const end = ending.exec(text);
    if (end) {
      emit(text.slice(0, end.index));
      return Number(end[1]);
    }
    const open = text.lastIndexOf(END_MARK);
    const cut = open >= 0 && text.length - open < longest ? open : text.length;
    emit(text.slice(0, cut));
    held = text.slice(cut);
  }
  emit(held);
  return undefined;
}
