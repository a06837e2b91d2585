/** The entry point of an isolated session's children. */
import { serveParent } from './pool/serve-parent.js';
import { openSessionService } from './session-service.js';

serveParent(openSessionService);
