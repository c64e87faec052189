/* Each recogniser's layouts. The samples are written from their makers' documents and sources. */
#include "support/word-parser.h"

static void
vosk_with_and_without_times (void)
{
  assert_file ("{\n  'result' : [{\n      'conf' : 1.000000,\n      'end' : 1.110000,\n"
               "      'start' : 0.870000,\n      'word' : 'one'\n    }, {\n"
               "      'end' : 1.530000,\n      'start' : 1.110000,\n      'word' : 'zero'\n"
               "    }],\n  'spk' : [0.1, -2.5],\n  'text' : 'one zero'\n}\n{'text': ''}",
               "one@870-1110 zero@1110-1530 |");
  assert_file ("{'partial': ''}{'text': 'good day'}{'text': 'bye'}", "good day | bye |");
}

static void
vosk_gives_its_best_alternative (void)
{
  assert_file ("{'alternatives': [{'confidence': 228.2, 'text': 'two', 'result': [{'word': 'two', "
               "'start': 1, 'end': 2}]}, {'confidence': 225.3, 'text': 'too'}]}"
               "{'alternatives' : [{'text': '', 'confidence' : 1.0}] }",
               "two@1000-2000 |");
}

static void
vosk_may_write_decimal_commas (void)
{
  assert_file ("{'result' : [{'conf' : 0,955741, 'end' : 2,5,'start' : 2,25, 'word' : '1,5'}],"
               " 'spk': [1,2], 'text' : '1,5'}",
               "1,5@2250-2500 |");
}

static void
whisper_shares_a_segment_among_its_words (void)
{
  assert_file ("{'text': ' Ask not whatever', 'segments': [{'id': 0, 'seek': 0, 'start': 1.0, "
               "'end': 1.7, 'text': ' Ask not', 'tokens': [50364, 1029], 'avg_logprob': NaN}, "
               "{'start': 3e0, 'end': 0.4e1, 'text': ' whatever', 'x': -Infinity}]}",
               "Ask@1000-1400 not@1400-1700 whatever@3000-4000 |");
}

static void
whisper_words_that_are_parts_of_one_are_joined (void)
{
  assert_file ("{'text': '', 'segments': [{'start': 0, 'end': 3, 'text': ' An all-female team.', "
               "'words': [{'word': ' An', 'start': 0.1, 'end': 0.2}, "
               "{'word': ' all', 'start': 0.3, 'end': 0.5}, "
               "{'word': '-female', 'start': 0.5, 'end': 0.9}, "
               "{'word': ' team.', 'start': 1, 'end': 1.5}]}]}",
               "An@100-200 all-female@300-900 team.@1000-1500 |");
}

static void
a_word_without_times_lies_between_its_neighbours (void)
{
  assert_file ("{'segments': [{'start': 0, 'end': 3, 'text': 'In 2014 we', 'speaker': 'A', "
               "'words': [{'word': 'In', 'start': 0, 'end': 1}, {'word': '2014'}, "
               "{'word': 'we', 'start': 2, 'end': 3, 'speaker': 'B'}]}]}",
               "<A> In@0-1000 2014@1000-2000 <B> we@2000-3000 |");
}

static void
the_api_has_marks_only_in_its_text (void)
{
  assert_file (
      "{'task': 'transcribe', 'duration': 5, 'text': 'Well, $5,000 - or 25? Yes indeed.', "
      "'words': [{'word': 'Well', 'start': 0, 'end': 0.5}, {'word': '5', 'start': 1, 'end': 1.2}, "
      "{'word': '000', 'start': 1.2, 'end': 2}, {'word': 'or', 'start': 2.1, 'end': 2.5}, "
      "{'word': 'twenty', 'start': 2.5, 'end': 2.8}, {'word': 'five', 'start': 2.8, 'end': 3}, "
      "{'word': 'Yes', 'start': 4, 'end': 4.5}, {'word': 'indeed', 'start': 4.5, 'end': 5}]}",
      "Well,@0-500 $5,000@1000-2000 -@2000-2100 or@2100-2500 25?@2500-3000 Yes@4000-4500 "
      "indeed.@4500-5000 |");
  assert_file ("{'text': 'Hi there.', 'usage': {'type': 'duration', 'seconds': 2}}", "Hi there. |");
  assert_file ("{'text': 'ab cd', 'language': 'english', 'duration': '2.0'}",
               "ab@0-1000 cd@1000-2000 |");
}

static void
whisper_segments_alone_do_not_end_a_sentence (void)
{
  assert_file ("[{'id': 0, 'start': 0, 'end': 1, 'text': ' So'}, "
               "{'id': 1, 'start': 1, 'end': 2, 'text': ' on'}]",
               "So@0-1000 on@1000-2000 |");
}

#define SPAN(from, to) "'offsets': {'from': " #from ", 'to': " #to "}"
#define TOKEN(text, from, to) "{'text': '" text "', " SPAN (from, to) ", 'p': 0.9, 't_dtw': -1}"
#define CPP(segments) "{'result': {'language': 'en'}, 'transcription': [" segments "]}"

/* clang-format off */
static void
whisper_cpp_tokens_become_words (void)
{
  assert_file (CPP ("{" SPAN (0, 3000) ", 'text': ' Fellow Americans, you', 'tokens': ["
                    TOKEN ("[_BEG_]", 0, 0) "," TOKEN (" Fellow", 100, 500) ","
                    TOKEN (" Ameri", 600, 900) "," TOKEN ("cans", 900, 1200) ","
                    TOKEN (",", 1200, 2000) ", {'text': ' you', 'p': -nan},"
                    TOKEN ("[_TT_150]", 3000, 3000) "," TOKEN ("<|endoftext|>", 3000, 3000) "]}"),
               "Fellow@100-500 Americans,@600-1200 you@1200-3000 |");
}

static void
whisper_cpp_may_cut_a_character_in_two (void)
{
  assert_file (CPP ("{" SPAN (0, 900) ", 'text': '你好。', 'tokens': ["
                    TOKEN ("\xe4\xbd", 0, 100) "," TOKEN ("\xa0", 100, 300) ","
                    TOKEN ("好", 400, 700) "," TOKEN ("。", 700, 900) "]}"),
               "你@0-300 好。@400-700 |");
  /* With -ml 1, each token is a segment. */
  assert_file (CPP (TOKEN ("", 0, 100) "," TOKEN (" Gr\xc3", 100, 200) ","
                    TOKEN ("\xbc\xc3\x9f", 200, 300) "," TOKEN ("e", 300, 400) ","
                    TOKEN ("!", 400, 900) "," TOKEN (" Du", 900, 1000)),
               "Grüße!@100-400 Du@900-1000 |");
}

static void
whisper_cpp_tokens_follow_their_segment_past_a_silence (void)
{
  assert_file (CPP ("{" SPAN (30000, 31000) ", 'text': ' I see', 'tokens': ["
                    TOKEN ("[_BEG_]", 0, 0) "," TOKEN (" I", 100, 200) ","
                    TOKEN (" see", 300, 900) "]}"),
               "I@30000-30100 see@30200-30800 |");
}

static void
whisper_cpp_marks_turns_and_speakers (void)
{
  assert_file (CPP ("{" SPAN (0, 1000) ", 'text': ' Ready?', 'speaker_turn_next': true},"
                    "{" SPAN (1000, 2000) ", 'text': ' Yes', 'speaker_turn_next': false},"
                    "{" SPAN (2000, 3000) ", 'text': ' [BLANK_AUDIO]', 'speaker_turn_next': true}"),
               "Ready? <> Yes [BLANK_AUDIO] |");
  assert_file (CPP ("{" SPAN (0, 1000) ", 'text': ' a', 'speaker': '0'},"
                    "{" SPAN (1000, 2000) ", 'text': ' b', 'speaker': '?'},"
                    "{" SPAN (2000, 3000) ", 'text': ' c', 'speaker': '1'}"),
               "<0> a b <1> c |");
}
/* clang-format on */

static void
the_whisper_cpp_server_lists_tokens_as_words (void)
{
  assert_file ("{'task': 'transcribe', 'text': ' So über\\nall\\n', 'segments': [{'text': ' So "
               "über', 'start': 0, 'end': 1, 'words': [{'word': ' So', 'start': 0, 'end': 0.2}, "
               "{'word': ' \\ufffd', 'start': 0.4, 'end': 0.5}, "
               "{'word': '\\ufffd', 'start': 0.5, 'end': 0.6}, "
               "{'word': 'ber', 'start': 0.6, 'end': 1}]}, {'text': 'all', 'start': 1, 'end': 2, "
               "'words': [{'word': 'all', 'start': -0.01, 'end': -0.01}]}]}",
               "So@0-200 überall@400-2000 |");
  assert_file ("{'text': ' One.\\n Two.\\n'}", "One. Two. |");
}

static void
deepgram_channels_are_merged_by_time (void)
{
  assert_file (
      "{'metadata': {}, 'results': {'channels': [{'alternatives': [{'words': ["
      "{'word': 'hi', 'punctuated_word': 'Hi.', 'start': 0, 'end': 0.79999995}, "
      "{'word': 'bye', 'start': 3, 'end': 4}]}, {'words': [{'word': 'high'}]}]}, "
      "{'alternatives': [{'words': [{'word': 'yes', 'start': 1, 'end': 2, 'speaker': 0}]}]}]}}",
      "<ch_0> Hi.@0-800 <ch_1:0> yes@1000-2000 <ch_0> bye@3000-4000 |");
}

#define RESULTS(flags, start, duration, words)                                                     \
  "{'type': 'Results', 'channel_index': [0, 1], 'start': " #start ", 'duration': " #duration       \
  ", " flags ", 'channel': {'alternatives': [{'transcript': '', 'words': [" words "]}]}}\n"
#define CHUNK "'is_final': true, 'speech_final': false"
#define SAID(text, start, end, speaker)                                                            \
  "{'word': '" text "', 'start': " #start ", 'end': " #end ", 'speaker': " #speaker "}"

static void
only_the_end_of_a_deepgram_utterance_is_a_pause (void)
{
  g_autoptr (Parser) parser = parser_new (RLX_SOURCE_LIVE);
  parser->hides_times = TRUE;
  parser_step (parser, "{'type': 'SpeechStarted', 'channel': [0, 1], 'timestamp': 0}", "");
  parser_step (parser, RESULTS (CHUNK, 0, 1, SAID ("my", 0, 1, 0)), "<0> my");
  parser_step (parser,
               RESULTS ("'is_final': true, 'speech_final': true", 1, 1, SAID ("card", 1, 2, 0)),
               "card |");
  parser_step (parser, RESULTS (CHUNK, 2, 2, SAID ("yes", 3, 4, 1)), "<1> yes");
  parser_step (parser, "{'type': 'UtteranceEnd', 'channel': [0, 1], 'last_word_end': 2}", "");
  parser_step (parser, "{'type': 'UtteranceEnd', 'channel': [0, 1], 'last_word_end': -1}", "");
  parser_step (parser, "{'type': 'UtteranceEnd', 'channel': [0, 1], 'last_word_end': 4}", "|");
  parser_step (parser, RESULTS (CHUNK, 4, 2, SAID ("so", 5, 6, 1)), "so");
  parser_step (parser, RESULTS (CHUNK, 6, 1, ""), "");
  parser_step (parser, RESULTS (CHUNK, 7, 1, ""), "|");
  parser_step (parser, "{'type': 'Metadata', 'duration': 8, 'channels': 1}", "");
  parser_step (parser, NULL, "");
  g_assert_cmpuint (parser->warnings, ==, 0);
}

#define ITEM(text, start, end, more)                                                               \
  "{'start_time': '" #start "', 'end_time': '" #end "', " more "'alternatives': [{'content': "     \
  "'" text "'}], 'type': 'pronunciation'}"
#define MARK(text) "{'alternatives': [{'content': '" text "'}], 'type': 'punctuation'}"
#define STREAMED(text, start, end, more)                                                           \
  "{'Content': '" text "', 'StartTime': " #start ", 'EndTime': " #end more "}"
#define EVENT(more, items)                                                                         \
  "{'Transcript': {'Results': [{'Alternatives': [{'Items': [" items "]}], " more "}]}}"

/* clang-format off */
static void
amazon_batch_jobs_label_speakers_in_three_ways (void)
{
  assert_file ("{'results': {'items': [" MARK ("¿") ","
               ITEM ("Sí", 0.5, 1, "'speaker_label': 'spk_0', ") "," MARK ("?") ","
               ITEM ("No", 2, 3, "'speaker_label': 'spk_1', ") "]}}",
               "<spk_0> ¿Sí?@500-1000 <spk_1> No@2000-3000 |");
  assert_file ("{'results': {'speaker_labels': {'segments': ["
               "{'start_time': '0', 'speaker_label': 'spk_0', 'items': [{'start_time': '0'}, "
               "{'start_time': '2'}]}, {'start_time': '1', 'speaker_label': 'spk_1'}]}, 'items': ["
               ITEM ("a", 0, 1, "") "," ITEM ("b", 1, 2, "") "," ITEM ("c", 2, 3, "") "]}}",
               "<spk_0> a <spk_1> b <spk_0> c |");
  assert_file ("{'results': {'transcripts': [], 'channel_labels': {'channels': ["
               "{'channel_label': 'ch_0', 'items': [" ITEM ("b", 1, 2, "") "," MARK (".") "]},"
               "{'channel_label': 'ch_1', 'items': [" ITEM ("a", 0, 1, "") "]}]}}}",
               "<ch_1> a <ch_0> b. |");
}

static void
amazon_says_which_words_are_stable (void)
{
  g_autoptr (Parser) parser = parser_new (RLX_SOURCE_LIVE);
  parser_step (parser, "{'TranscriptEvent': {'Transcript': {'Results': []}}}", "");
  parser_step (parser, EVENT ("'IsPartial': true", STREAMED ("Well", 0, 1, ", 'Stable': true")), "");
  parser_step (parser, EVENT ("'IsPartial': true", STREAMED ("Well", 0, 1, ", 'Stable': true") ","
                              STREAMED (",", 1, 1, ", 'Type': 'punctuation', 'Stable': true") ","
                              STREAMED ("know", 1, 2, ", 'Stable': false")),
               "Well,@0-1000");
  parser_step (parser, EVENT ("'IsPartial': false", STREAMED ("Well", 0, 1, "") ","
                              STREAMED ("no", 1, 2, "") ","
                              STREAMED (".", 2, 2, ", 'Type': 'punctuation'")),
               "no.@1000-2000 |");
}

static void
a_late_label_does_not_cut_a_sentence (void)
{
  g_autoptr (Parser) parser = parser_new (RLX_SOURCE_LIVE);
  parser->hides_times = TRUE;
  parser_step (parser, EVENT ("'IsPartial': true", STREAMED ("a", 0, 1, ", 'Stable': true") ","
                              STREAMED ("b", 1, 2, ", 'Stable': false")), "a");
  parser_step (parser, EVENT ("'IsPartial': false", STREAMED ("a", 0, 1, ", 'Speaker': '0'") ","
                              STREAMED ("b", 1, 2, ", 'Speaker': '0'") ","
                              STREAMED ("c", 2, 3, ", 'Speaker': '1'")), "b <1> c |");
  parser_step (parser, EVENT ("'IsPartial': true", STREAMED ("d", 4, 5, ", 'Stable': true") ","
                              STREAMED ("e", 5, 6, ", 'Stable': false")), "");
  parser_step (parser, EVENT ("'IsPartial': false", STREAMED ("d", 4, 5, ", 'Speaker': '0'")),
               "<0> d |");
}

static void
streamed_channels_are_revised_apart (void)
{
  assert_file (EVENT ("'ChannelId': 'ch_0', 'IsPartial': true",
                      STREAMED ("a", 0, 1, ", 'Stable': true") "," STREAMED ("b", 1, 2, ""))
               EVENT ("'ChannelId': 'ch_1', 'IsPartial': false", STREAMED ("x", 0.5, 1.5, ""))
               EVENT ("'ChannelId': 'ch_0', 'IsPartial': false",
                      STREAMED ("a", 0, 1, "") "," STREAMED ("b", 1, 2, "")),
               "a@0-1000 <ch_1> x@1000-1500 | <ch_0> b@1500-2000 |");
}
/* clang-format on */

static void
other_json_is_an_error_that_names_the_formats (void)
{
  static const char *const others[] = {
    "{}",
    "{'id': 7, 'text': 'a post'}",
    "{'text': 'Yeah.', 'words': [{'text': 'Yeah.', 'start': 170, 'end': 718}]}",
    "{'results': [{'alternatives': [{'transcript': 'hi'}]}]}",
    "{'segments': [1, 2]}",
    "{'Results': [{'Name': 'a'}]}",
    "{'error': 'failed to process audio'}",
    "[1, 2]",
    "'text'",
    "1\n00:00:01,000 --> 00:00:02,000\n",
  };
  for (gsize i = 0; i < G_N_ELEMENTS (others); i++)
    assert_file (others[i], "!*line 1*Vosk*Whisper*Deepgram*Amazon Transcribe*");
}

static void
a_format_that_is_set_refuses_the_others (void)
{
  g_autoptr (Parser) parser = parser_new (RLX_SOURCE_FILE);
  g_object_set (parser->job, "format", 2, NULL);
  parser_step (parser, "{'text': 'a'} {'partial': 'b'}", "a | !*format=whisper*");
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);
  ADD_TEST (vosk_with_and_without_times);
  ADD_TEST (vosk_gives_its_best_alternative);
  ADD_TEST (vosk_may_write_decimal_commas);
  ADD_TEST (whisper_shares_a_segment_among_its_words);
  ADD_TEST (whisper_words_that_are_parts_of_one_are_joined);
  ADD_TEST (a_word_without_times_lies_between_its_neighbours);
  ADD_TEST (the_api_has_marks_only_in_its_text);
  ADD_TEST (whisper_segments_alone_do_not_end_a_sentence);
  ADD_TEST (whisper_cpp_tokens_become_words);
  ADD_TEST (whisper_cpp_may_cut_a_character_in_two);
  ADD_TEST (whisper_cpp_tokens_follow_their_segment_past_a_silence);
  ADD_TEST (whisper_cpp_marks_turns_and_speakers);
  ADD_TEST (the_whisper_cpp_server_lists_tokens_as_words);
  ADD_TEST (deepgram_channels_are_merged_by_time);
  ADD_TEST (only_the_end_of_a_deepgram_utterance_is_a_pause);
  ADD_TEST (amazon_batch_jobs_label_speakers_in_three_ways);
  ADD_TEST (amazon_says_which_words_are_stable);
  ADD_TEST (a_late_label_does_not_cut_a_sentence);
  ADD_TEST (streamed_channels_are_revised_apart);
  ADD_TEST (other_json_is_an_error_that_names_the_formats);
  ADD_TEST (a_format_that_is_set_refuses_the_others);
  return g_test_run ();
}
