/** The kinds of lead. They stand apart so that the server can list its tools without loading the analysis. */
export const LEAD_KINDS = ['event', 'failing', 'rose', 'first', 'slower'] as const;
