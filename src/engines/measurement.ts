/** What an engine tells of a job that it ran. */
export interface Measurement {
  readonly bytesRead: number;
}
