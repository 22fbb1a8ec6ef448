import { defineServer } from '@askfirst/core';
import * as z from 'zod';
import { description, name, version } from '../package.json';
import { MIGRATIONS, Notes } from './notes.ts';
import { addNote } from './tools/add-note.ts';
import { clearNotes } from './tools/clear-notes.ts';
import { greet } from './tools/greet.ts';
import { topic } from './tools/topic.ts';

export default defineServer({
  // The package's name, less any scope, also names the command and the state folder.
  name: name.replace(/^@.*\//, ''),
  version,
  description,
  // Each option becomes a flag and an environment variable.
  options: { greeting: z.string().default('Hello').describe('How to greet') },
  migrations: MIGRATIONS,
  setup({ greeting }, host) {
    const notes = new Notes(host.store);
    return {
      tools: [greet(greeting), addNote(notes), clearNotes(notes)],
      resources: [topic(notes)],
    };
  },
});
