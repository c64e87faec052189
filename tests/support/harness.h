/* Drives an element with GstHarness, and logs what it sends as text. Times are milliseconds. */
#pragma once

#include <gst/check/gstharness.h>

#include "support/testing.h"

#define TEXT_CAPS "text/x-raw, format=utf8"
#define UNTIMED (-1)

typedef struct {
  GstHarness *harness;
  GstElement *element;
  GAsyncQueue *log;
  gboolean logs_gaps;
} Rig;

/* Takes the element's name and settings, and has it run on the CPU. Caps may be NULL. */
Rig *rig_new (const char *description, const char *caps);
void rig_free (Rig *rig);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (Rig, rig_free)

GstBus *rig_attach_bus (Rig *rig);
/* Empties the bus. */
guint count_messages (GstBus *bus, GstMessageType types);

GstBuffer *text_buffer (const char *text, int start, int end);
void rig_push (Rig *rig, const char *text, int start, int end);
/* A buffer for each word, 300 ms each. */
void rig_push_words (Rig *rig, const char *words, int start);
void rig_push_event (Rig *rig, GstEvent *event);
void rig_push_gap (Rig *rig, int start, int end);
void rig_push_segment (Rig *rig, int start);
/* Asserts that the element waits for just this time on the clock, and goes there. */
void rig_reach (Rig *rig, int time);

/* Waits for these entries, parted by "|", and asserts that no more are there. A buffer is "TEXT
 * START-END", with the text of a JSON line or else "sound"; an event is its name. */
void rig_expect (Rig *rig, const char *entries);
