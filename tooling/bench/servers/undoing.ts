import { undoLines } from '../stress/undo-lines.ts';

const [stateDir = '', ...lines] = process.argv.slice(2);
const [from = 0, until = 0] = lines.map(Number);
undoLines(stateDir, from, until, until, () => console.log('started'));
