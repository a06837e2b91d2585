/** The entry point of the server's children. */
import { serveParent } from '../../session/isolation/pool/serve-parent.js';
import { openBackendService } from './backend-service.js';

serveParent(openBackendService);
