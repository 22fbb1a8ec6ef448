;; One pass over a block of log bytes that counts its lines and finds the places worth parsing:
;; a needle in either ASCII case, and any ESC or NUL, since those may hide inside a keyword.
(module
  (memory (export "memory") 132)
  ;; Blocks take the first 8 MiB. After them: the mask that drops case, a newline, an ESC and a quote.
  (data (i32.const 8388648) "\df\0a\1b\22")
  (global $found (export "found") (mut i32) (i32.const 0))

  ;; The needle is stored with bit 5 set in every byte, which folds the case of letters.
  (func $worthParsing (param $at i32) (param $needle i32) (param $length i32) (result i32)
    (local $byte i32)
    (local.set $byte (i32.load8_u (local.get $at)))
    (if (i32.or (i32.eqz (local.get $byte)) (i32.eq (local.get $byte) (i32.const 27)))
      (then (return (i32.const 1))))
    (loop $compare
      (local.set $length (i32.sub (local.get $length) (i32.const 1)))
      (if (i32.ne
            (i32.or (i32.load8_u (i32.add (local.get $at) (local.get $length))) (i32.const 32))
            (i32.load8_u (i32.add (local.get $needle) (local.get $length))))
        (then (return (i32.const 0))))
      (br_if $compare (local.get $length)))
    (i32.const 1))

  ;; Passes over groups of 64 bytes with no candidate, which is where the time goes. Gives the offset at which
  ;; it stopped, and the newlines on the way. It calls nothing, so its vectors stay in registers.
  (func $skip (param $at i32) (param $end i32) (param $needle i32) (param $a i32) (param $b i32) (result i32 i32)
    (local $stop i32) (local $atA i32) (local $atB i32) (local $bytes v128) (local $breaks v128) (local $least v128)
    (local $counts v128) (local $wantA v128) (local $wantB v128) (local $caseless v128) (local $newline v128)
    (local $escape v128)
    (local.set $wantA (v128.load8_splat (i32.add (local.get $needle) (local.get $a))))
    (local.set $wantB (v128.load8_splat (i32.add (local.get $needle) (local.get $b))))
    ;; Loaded, because the compiler would build a constant anew at each use.
    (local.set $caseless (v128.load8_splat (i32.const 8388648)))
    (local.set $newline (v128.load8_splat (i32.const 8388649)))
    (local.set $escape (v128.load8_splat (i32.const 8388650)))
    ;; A lane counts up to four newlines a group, and holds 255.
    (local.set $stop (i32.add (local.get $at) (i32.const 4032)))
    (local.set $stop (i32.sub
      (select (local.get $stop) (local.get $end) (i32.lt_u (local.get $stop) (local.get $end))) (i32.const 64)))
    (block $stopped
      (loop $group
        (br_if $stopped (i32.gt_s (local.get $at) (local.get $stop)))
        (local.set $atA (i32.add (local.get $at) (local.get $a)))
        (local.set $atB (i32.add (local.get $at) (local.get $b)))
        ;; A lane of $least is zero where there is a NUL, an ESC, or both of the needle's rare bytes.
        (local.set $bytes (v128.load offset=0 (local.get $at)))
        (local.set $breaks (i8x16.eq (local.get $bytes) (local.get $newline)))
        (local.set $least (i8x16.min_u
          (i8x16.min_u (local.get $bytes) (v128.xor (local.get $bytes) (local.get $escape)))
          (v128.and (local.get $caseless) (v128.or
            (v128.xor (v128.load offset=0 (local.get $atA)) (local.get $wantA))
            (v128.xor (v128.load offset=0 (local.get $atB)) (local.get $wantB))))))
        (local.set $bytes (v128.load offset=16 (local.get $at)))
        (local.set $breaks (i8x16.add (local.get $breaks) (i8x16.eq (local.get $bytes) (local.get $newline))))
        (local.set $least (i8x16.min_u
          (i8x16.min_u (i8x16.min_u (local.get $least) (local.get $bytes)) (v128.xor (local.get $bytes) (local.get $escape)))
          (v128.and (local.get $caseless) (v128.or
            (v128.xor (v128.load offset=16 (local.get $atA)) (local.get $wantA))
            (v128.xor (v128.load offset=16 (local.get $atB)) (local.get $wantB))))))
        (local.set $bytes (v128.load offset=32 (local.get $at)))
        (local.set $breaks (i8x16.add (local.get $breaks) (i8x16.eq (local.get $bytes) (local.get $newline))))
        (local.set $least (i8x16.min_u
          (i8x16.min_u (i8x16.min_u (local.get $least) (local.get $bytes)) (v128.xor (local.get $bytes) (local.get $escape)))
          (v128.and (local.get $caseless) (v128.or
            (v128.xor (v128.load offset=32 (local.get $atA)) (local.get $wantA))
            (v128.xor (v128.load offset=32 (local.get $atB)) (local.get $wantB))))))
        (local.set $bytes (v128.load offset=48 (local.get $at)))
        (local.set $breaks (i8x16.add (local.get $breaks) (i8x16.eq (local.get $bytes) (local.get $newline))))
        (local.set $least (i8x16.min_u
          (i8x16.min_u (i8x16.min_u (local.get $least) (local.get $bytes)) (v128.xor (local.get $bytes) (local.get $escape)))
          (v128.and (local.get $caseless) (v128.or
            (v128.xor (v128.load offset=48 (local.get $atA)) (local.get $wantA))
            (v128.xor (v128.load offset=48 (local.get $atB)) (local.get $wantB))))))
        (br_if $stopped (i32.eqz (i8x16.all_true (local.get $least))))
        (local.set $counts (i8x16.sub (local.get $counts) (local.get $breaks)))
        (local.set $at (i32.add (local.get $at) (i32.const 64)))
        (br $group)))
    (local.set $counts (i32x4.extadd_pairwise_i16x8_u (i16x8.extadd_pairwise_i8x16_u (local.get $counts))))
    (local.get $at)
    (i32.add
      (i32.add (i32x4.extract_lane 0 (local.get $counts)) (i32x4.extract_lane 1 (local.get $counts)))
      (i32.add (i32x4.extract_lane 2 (local.get $counts)) (i32x4.extract_lane 3 (local.get $counts)))))

  ;; Scans [0, end) and returns its newlines. Writes up to $room pairs of (offset, newlines before it)
  ;; at $out. $a and $b are the positions of the needle's two rarest bytes, which are tested first.
  (func (export "scan")
    (param $end i32) (param $needle i32) (param $length i32) (param $a i32) (param $b i32)
    (param $out i32) (param $room i32) (result i32)
    (local $at i32) (local $lines i32) (local $breaks i32) (local $maybe i32) (local $bit i32)
    (local $inside i32) (local $bytes v128) (local $wantA v128) (local $wantB v128) (local $fold v128)
    (local $newline v128) (local $escape v128) (local $nul v128)
    (global.set $found (i32.const 0))
    (local.set $wantA (v128.load8_splat (i32.add (local.get $needle) (local.get $a))))
    (local.set $wantB (v128.load8_splat (i32.add (local.get $needle) (local.get $b))))
    (local.set $fold (i8x16.splat (i32.const 32)))
    (local.set $newline (i8x16.splat (i32.const 10)))
    (local.set $escape (i8x16.splat (i32.const 27)))
    (loop $vector
      (if (i32.eqz (i32.and (local.get $at) (i32.const 63)))
        (then
          (call $skip (local.get $at) (local.get $end) (local.get $needle) (local.get $a) (local.get $b))
          (local.set $lines (i32.add (local.get $lines)))
          (local.set $at)))
      (local.set $bytes (v128.load (local.get $at)))
      (local.set $breaks (i8x16.bitmask (i8x16.eq (local.get $bytes) (local.get $newline))))
      (local.set $maybe (i8x16.bitmask
        (v128.or
          (v128.and
            (i8x16.eq (local.get $wantA)
              (v128.or (v128.load (i32.add (local.get $at) (local.get $a))) (local.get $fold)))
            (i8x16.eq (local.get $wantB)
              (v128.or (v128.load (i32.add (local.get $at) (local.get $b))) (local.get $fold))))
          (v128.or
            (i8x16.eq (local.get $bytes) (local.get $escape))
            (i8x16.eq (local.get $bytes) (local.get $nul))))))
      ;; The last vector reaches past the end.
      (if (i32.lt_u (i32.sub (local.get $end) (local.get $at)) (i32.const 16))
        (then
          (local.set $inside
            (i32.sub (i32.shl (i32.const 1) (i32.sub (local.get $end) (local.get $at))) (i32.const 1)))
          (local.set $breaks (i32.and (local.get $breaks) (local.get $inside)))
          (local.set $maybe (i32.and (local.get $maybe) (local.get $inside)))))
      (block $checked
        (loop $candidate
          (br_if $checked (i32.eqz (local.get $maybe)))
          (br_if $checked (i32.eq (global.get $found) (local.get $room)))
          (local.set $bit (i32.ctz (local.get $maybe)))
          (if (call $worthParsing
                (i32.add (local.get $at) (local.get $bit)) (local.get $needle) (local.get $length))
            (then
              (i32.store (local.get $out) (i32.add (local.get $at) (local.get $bit)))
              (i32.store offset=4 (local.get $out)
                (i32.add (local.get $lines) (i32.popcnt (i32.and (local.get $breaks)
                  (i32.sub (i32.shl (i32.const 1) (local.get $bit)) (i32.const 1))))))
              (local.set $out (i32.add (local.get $out) (i32.const 8)))
              (global.set $found (i32.add (global.get $found) (i32.const 1)))))
          (local.set $maybe (i32.and (local.get $maybe) (i32.sub (local.get $maybe) (i32.const 1))))
          (br $candidate)))
      (local.set $lines (i32.add (local.get $lines) (i32.popcnt (local.get $breaks))))
      (local.set $at (i32.add (local.get $at) (i32.const 16)))
      (br_if $vector (i32.lt_u (local.get $at) (local.get $end))))
    (local.get $lines))

  ;; Passes over the lines of [$at, $end) that fit one of $count templates, and gives the start of the first that
  ;; fits none. A template is 64 lowest bytes and 64 highest. It is laid at the start of a line, or at its first
  ;; $anchor if that is a bracket. If it is a brace, the template is laid 8 bytes before the line's last value, where
  ;; Docker has its time. Each template that was used sets its bit in $used. At $spans it has the least and the greatest
  ;; 16 bytes that its lines had at an offset, and then that offset, in 48 bytes.
  (global $used (export "used") (mut i32) (i32.const 0))
  (func (export "skipAlike")
    (param $at i32) (param $end i32) (param $templates i32) (param $count i32) (param $anchor i32)
    (param $spans i32) (result i32)
    (local $span i32) (local $known v128) (local $from i32) (local $template i32) (local $index i32) (local $hits i32) (local $first i32)
    (local $bytes v128) (local $newline v128) (local $anchors v128) (local $quotes v128)
    (local.set $quotes (v128.load8_splat (i32.const 8388651)))
    (local.set $newline (v128.load8_splat (i32.const 8388649)))
    (local.set $anchors (i8x16.splat (local.get $anchor)))
    (loop $line
      (if (i32.ge_u (local.get $at) (local.get $end)) (then (return (local.get $end))))
      (local.set $from (local.get $at))
      (local.set $first (i32.load8_u (local.get $at)))
      (block $fits
        ;; An empty or indented line has no time of its own.
        (br_if $fits (i32.or (i32.eq (local.get $first) (i32.const 32))
          (i32.lt_u (i32.sub (local.get $first) (i32.const 9)) (i32.const 2))))
        (if (i32.eq (local.get $anchor) (i32.const 125))
          (then
            (loop $toEnd
              (local.set $hits (i32.or
                (i8x16.bitmask (i8x16.eq (v128.load (local.get $from)) (local.get $newline)))
                (i32.shl (i8x16.bitmask (i8x16.eq (v128.load offset=16 (local.get $from)) (local.get $newline))) (i32.const 16))))
              (local.set $from (i32.add (local.get $from) (i32.ctz (local.get $hits))))
              (br_if $toEnd (i32.and (i32.eqz (local.get $hits)) (i32.lt_u (local.get $from) (local.get $end)))))
            (if (i32.or (i32.ge_u (local.get $from) (local.get $end))
                  (i32.lt_u (i32.sub (local.get $from) (local.get $at)) (i32.const 44)))
              (then (return (local.get $at))))
            ;; The last quote in the 32 bytes before the closing quote, the brace and a carriage return.
            (local.set $from (i32.sub (local.get $from) (i32.const 35)))
            (local.set $hits (i32.or
              (i8x16.bitmask (i8x16.eq (v128.load (local.get $from)) (local.get $quotes)))
              (i32.shl (i8x16.bitmask (i8x16.eq (v128.load offset=16 (local.get $from)) (local.get $quotes))) (i32.const 16))))
            (local.set $from (i32.sub (i32.add (local.get $from) (i32.const 23)) (i32.clz (local.get $hits))))))
        (if (i32.eq (local.get $anchor) (i32.const 91))
          (then
            (loop $seek
              (if (i32.ge_u (local.get $from) (local.get $end)) (then (return (local.get $at))))
              (local.set $bytes (v128.load (local.get $from)))
              (local.set $hits (i8x16.bitmask (v128.or
                (i8x16.eq (local.get $bytes) (local.get $newline)) (i8x16.eq (local.get $bytes) (local.get $anchors)))))
              (local.set $from (i32.add (local.get $from)
                (select (i32.ctz (local.get $hits)) (i32.const 16) (local.get $hits))))
              (br_if $seek (i32.eqz (local.get $hits))))))
        (local.set $index (i32.const 0))
        (loop $try
          (if (i32.eq (local.get $index) (local.get $count)) (then (return (local.get $at))))
          (local.set $template (i32.add (local.get $templates) (i32.shl (local.get $index) (i32.const 7))))
          (local.set $index (i32.add (local.get $index) (i32.const 1)))
          (br_if $try (v128.any_true (v128.or
            (v128.or
              (i8x16.sub_sat_u (v128.load offset=0 (local.get $template)) (v128.load offset=0 (local.get $from)))
              (i8x16.sub_sat_u (v128.load offset=0 (local.get $from)) (v128.load offset=64 (local.get $template))))
            (v128.or
              (i8x16.sub_sat_u (v128.load offset=16 (local.get $template)) (v128.load offset=16 (local.get $from)))
              (i8x16.sub_sat_u (v128.load offset=16 (local.get $from)) (v128.load offset=80 (local.get $template)))))))
          (br_if $try (v128.any_true (v128.or
            (v128.or
              (i8x16.sub_sat_u (v128.load offset=32 (local.get $template)) (v128.load offset=32 (local.get $from)))
              (i8x16.sub_sat_u (v128.load offset=32 (local.get $from)) (v128.load offset=96 (local.get $template))))
            (v128.or
              (i8x16.sub_sat_u (v128.load offset=48 (local.get $template)) (v128.load offset=48 (local.get $from)))
              (i8x16.sub_sat_u (v128.load offset=48 (local.get $from)) (v128.load offset=112 (local.get $template))))))))
        (local.set $span (i32.add (local.get $spans) (i32.mul (i32.sub (local.get $index) (i32.const 1)) (i32.const 48))))
        (local.set $bytes (v128.load (i32.add (local.get $from) (i32.load offset=32 (local.get $span)))))
        (local.set $known (v128.load offset=16 (local.get $span)))
        ;; Most lines are of the same minute as the greatest so far. Otherwise the first byte that differs decides.
        (if (v128.any_true (v128.xor (local.get $bytes) (local.get $known)))
          (then
            (if (i32.lt_u (i32.ctz (i8x16.bitmask (i8x16.gt_u (local.get $bytes) (local.get $known))))
                  (i32.ctz (i8x16.bitmask (i8x16.lt_u (local.get $bytes) (local.get $known)))))
              (then (v128.store offset=16 (local.get $span) (local.get $bytes))))
            (local.set $known (v128.load (local.get $span)))
            (if (i32.lt_u (i32.ctz (i8x16.bitmask (i8x16.lt_u (local.get $bytes) (local.get $known))))
                  (i32.ctz (i8x16.bitmask (i8x16.gt_u (local.get $bytes) (local.get $known)))))
              (then (v128.store (local.get $span) (local.get $bytes))))))
        (global.set $used (i32.or (global.get $used)
          (i32.shl (i32.const 1) (i32.sub (local.get $index) (i32.const 1))))))
      (loop $rest
        (local.set $hits (i32.or
          (i8x16.bitmask (i8x16.eq (v128.load (local.get $from)) (local.get $newline)))
          (i32.shl (i8x16.bitmask (i8x16.eq (v128.load offset=16 (local.get $from)) (local.get $newline))) (i32.const 16))))
        (local.set $from (i32.add (local.get $from) (i32.ctz (local.get $hits))))
        (br_if $rest (i32.and (i32.eqz (local.get $hits)) (i32.lt_u (local.get $from) (local.get $end)))))
      (local.set $at (i32.add (local.get $from) (i32.const 1)))
      (br $line))
    (local.get $end)))
